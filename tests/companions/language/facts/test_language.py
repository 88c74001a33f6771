import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.facts import describe, telltales
from companions.language.facts.claims import fact_from
from companions.language.facts.language import languages
from companions.language.facts.phrasing import plain_sentence
from companions.language.facts.relations import YES_OR_NO
from companions.language.facts.wording import Wording
from companions.language.reader.heads import Mark
from companions.language.reader.labels import FLAGS, RELATIONS
from companions.language.terms import stems
from companions.language.words import tables


def test_every_language_has_every_pattern():
    assert len({frozenset(table["patterns"]) for table in tables("facts").values()}) == 1


@pytest.mark.parametrize(
    ("mark", "sentence"),
    [
        (Mark("electrician", "job"), "I work as an electrician"),
        (Mark("near Graz", "home"), "I live near Graz"),
        (Mark("Graz", "home", frozenset({"past"})), "I used to live in Graz"),
        (Mark("Odile", "name", of="your aunt"), "My aunt is called Odile"),
        (Mark("el ajedrez", "plays", language="es"), "Juego al ajedrez"),
        (Mark("los higos", "likes", frozenset({"not"}), language="es"), "No me gustan los higos"),
        (Mark("en Suisse", "home", language="fr"), "J'habite en Suisse"),
        (Mark("Arles", "origin", language="fr"), "Je viens d'Arles"),
        (Mark("Odile", "name", of="ta tante", language="fr"), "Ma tante s'appelle Odile"),
        (Mark("Graz", "home", frozenset({"not"})), ""),
        (Mark("Graz", "home", of="My"), ""),
        (Mark("Graz", "home", of="She"), ""),
        (Mark("Graz", "home", of="your parents"), "My parents live in Graz"),
        (Mark("Graz", "home", of="tus padres", language="es"), "Mis padres viven en Graz"),
        (Mark("Graz", "home", of="tes parents", language="fr"), "Mes parents habitent à Graz"),
        (Mark("Graz", "home", of="elle", language="fr"), ""),
        (Mark("Graz", "home", of="Will"), "Will lives in Graz"),
    ],
)
def test_a_sentence_is_built_around_the_value_or_not_at_all(mark, sentence):
    assert plain_sentence(mark) == sentence


@given(
    relation=st.sampled_from(RELATIONS),
    flags=st.frozensets(st.sampled_from(FLAGS), max_size=2),
    value=st.sampled_from(["Qwx", "{qwx}", "\\1 qwx", "%s qwx"]),
    of=st.sampled_from(["", "{0}", "my aunt"]),
    language=st.sampled_from(sorted(languages())),
    before=st.sampled_from(["", "{a}", *sorted({word for one in languages().values() for word in one.articles})]),
)
def test_any_claim_gives_a_sentence_that_keeps_its_value_and_its_polarity(relation, flags, value, of, language, before):
    said, denied = (
        plain_sentence(Mark(value, relation, f, word_before=before, of=of, language=language))
        for f in (flags - {"not"}, flags | {"not"})
    )
    assert not said or said != denied
    as_a_name = relation in ("name", "nickname", "reports_to") and value.lower() in said.lower()
    assert not said or value in said or as_a_name or relation in YES_OR_NO


@pytest.mark.parametrize("code", sorted(languages()))
def test_the_words_around_a_value_give_no_deleted_memory_away(code):
    for relation, *flags in map(str.split, languages()[code].sentences):
        if relation in RELATIONS and relation not in YES_OR_NO:
            mark = Mark("qwx", relation, frozenset(flags), language=code)
            assert all("qwx" in words for words in telltales(fact_from(plain_sentence(mark), [mark], 1))), mark


@pytest.mark.parametrize("mark", [Mark("an adopted son", "kin"), Mark("Graz", "home", of="my adopted son")])
def test_the_persons_own_words_in_a_built_sentence_do(mark):
    assert frozenset(stems("adopted")) in telltales(fact_from(plain_sentence(mark), [mark], 1))


@pytest.mark.parametrize(
    ("text", "code"),
    [("im vegan", "en"), ("tuteame", "es"), ("soy Paul", "es"), ("chuis prof", "fr"), ("I live in La Paz", "en")],
)
def test_the_language_of_a_few_words_is_told(text, code):
    assert Wording(text).language.code == code


@pytest.mark.parametrize(
    "text", ["My sister Ana moved from Graz to Bodø", "ya no me gusta el kéfir", "je bosse chez Norvik"]
)
def test_a_frame_holds_only_labels_and_words_of_its_text(text):
    [fact] = describe([text], None)
    words = {key for key in fact.frame.all_keys + fact.frame.names if not key.startswith("#")}
    assert words and words <= set(Wording(text).plain.split())
