import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.facts import describe, telltales
from companions.language.terms import stems


def gives_away(line, memory):
    [fact] = describe([memory], None)
    return any(telltale <= set(stems(line)) for telltale in telltales(fact))


@pytest.mark.parametrize(
    ("memory", "betraying", "innocent"),
    [
        ("I live in Tromsø", "Tromsø is lovely!", "I live for Fridays"),
        ("i live in tromso", "how cold is Tromsø?", "where do penguins live?"),
        ("I work as a beekeeper", "Beekeepers must be brave", "back to work"),
        ("Vivo en Lisboa", "Lisbon has good trams", "vivo cansado"),
        ("j'ai du diabète", "Le diabète se soigne", "j'ai du pain"),
        ("my sister Ana is a vet", "Say hi to Ana", "my sister called"),
        ("tengo 34 años", "¡34 no es nada!", "hace dos años"),
        ("I'm writing a novel about a lighthouse", "How is the lighthouse coming along?", "Write me a list"),
        ("Box breathing before meetings", "Try that breathing again", "The meeting is at five"),
        ("我住在北京", "北京很冷", "今天天气很好"),
    ],
)
def test_distinctive_words_give_a_memory_away_and_common_ones_do_not(memory, betraying, innocent):
    assert gives_away(betraying, memory)
    assert not gives_away(innocent, memory)


@given(st.text())
def test_a_text_with_a_content_word_always_gives_itself_away(text):
    [fact] = describe([text], None)
    assert all(telltales(fact))
    assert gives_away(text, text) == bool(stems(text))
