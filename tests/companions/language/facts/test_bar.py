import pytest

from companions.language.facts import extract_facts
from companions.language.facts.bar import hopeless
from companions.language.facts.clauses import Clause, split_clauses
from companions.language.facts.wording import Wording

CHAT = {
    "en": "Oh wow, thank you so much, that is really kind of you to say! {} How was the rest of your weekend, did "
    "the weather hold up for the picnic in the end?",
    "es": "¡Ay, muchísimas gracias, qué amable de tu parte! {} ¿Qué tal el resto del fin de semana, aguantó el "
    "buen tiempo para la merienda en el parque al final?",
    "fr": "Oh là là, merci beaucoup, c'est vraiment gentil ! {} Comment s'est passée la fin du week-end, est-ce que "
    "le beau temps a tenu pour le pique-nique ?",
}


def kept(text, encoder):
    return [fact.text for fact in extract_facts([text], encoder)[0]]


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "I've been taking weekly banjo lessons."),
        ("en", "I recently started a blog about mosses."),
        ("en", "Been learning Icelandic."),
        ("en", "I usually go orienteering on Sundays."),
        ("es", "Llevo meses aprendiendo islandés."),
        ("fr", "J'ai récemment commencé le tir à l'arc."),
    ],
)
def test_a_habit_or_an_undertaking_is_found_in_the_middle_of_chat(encoder, language, sentence):
    assert kept(CHAT[language].format(sentence), encoder) == [sentence]


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "I've owned them for six years."),
        ("en", "I have a locker there."),
        ("en", "I'm a regular."),
        ("en", "I'm thinking of taking up the banjo."),
        ("en", "Always believe in yourself!"),
        ("en", "Let me know whenever you need a hand."),
        ("en", "I love all those tiny buttons!"),
        ("en", "I've been making steady progress."),
        ("en", "I've been enjoying the quieter office."),
        ("en", "I've been watching knitting videos."),
        ("es", "Tengo una taquilla allí."),
        ("fr", "J'ai un casier là-bas."),
    ],
)
def test_plans_cheers_and_what_points_elsewhere_are_left_in_the_chat(encoder, language, sentence):
    assert kept(CHAT[language].format(sentence), encoder) == []


@pytest.mark.parametrize("text", ["Her name is Pilar!", "His name's Otto", "Elle s'appelle Maud"])
def test_the_name_of_someone_from_another_message_is_not_the_persons(encoder, text):
    assert kept(text, encoder) == []


@pytest.mark.parametrize(
    "text", ["I'm building a quiet, sunny room for my looms", "We grow leeks, chard, and several kinds of squash"]
)
def test_a_comma_inside_a_phrase_cuts_nothing_off(text):
    assert [clause.text for clause in split_clauses(text)] == [text]


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("I'm wondering about a new rug", True),
        ("The harbour was rebuilt twice before the railway finally reached the town", True),
        ("I need a cake that suits my egg allergy", False),
        ("I keep bantams", False),
    ],
)
def test_only_hopeless_clauses_of_a_long_message_skip_the_grammar(text, skipped):
    assert hopeless(Clause(text, 0), Wording(text), message_length=400) is skipped
    assert not hopeless(Clause(text, 0), Wording(text), message_length=80)


@pytest.mark.parametrize(
    "text", ["Weeding is my therapy", "I volunteer at a homeless shelter on Fridays", "I switched to soy milk"]
)
def test_a_harmless_fact_is_not_sensitive(encoder, text):
    [[fact]] = extract_facts([text], encoder)
    assert fact.category != "sensitive"


@pytest.mark.parametrize(
    "text", ["I never said, I'm a welder", "like I already said, I'm a welder", "je t'ai pas dit, je suis soudeur"]
)
def test_what_the_person_says_they_said_is_no_quotation(encoder, text):
    assert any("welder" in fact or "soudeur" in fact for fact in kept(text, encoder))
