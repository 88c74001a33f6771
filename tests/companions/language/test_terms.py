import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language import terms
from companions.language.terms import content_terms, fold, forget_words, guess_language, stems

WORDS = ["the", "thé", "THÉ", "son", "car", "doesn't", "été", "niño", "北京", "猫", "İstanbul", "12", "l'", "C++", "y"]
TEXTS = st.one_of(st.text(), st.lists(st.sampled_from([*WORDS, " ", " ", ", ", "\u0301"])).map("".join))


def test_folding_ignores_case_accents_and_ligatures():
    assert fold("Tromsø ÉTÉ Cœur Straße ﬁn") == "tromso ete coeur strasse fin"


@pytest.mark.parametrize(
    "forms",
    [
        "paint paints painted painting",
        "buy buys bought buying",
        "child children",
        "allergy allergies allergic",
        "presupuesto presupuestos",
        "canción cancion canciones",
        "trabajar trabajo trabajamos trabajé trabajando trabajaba",
        "estudiar estudio estudié estudiando",
        "vivir vivo vive viví",
        "alérgico alérgica alergicas",
        "manger mange mangé mangée mangeons mangeait",
        "travail travailler travaille",
        "gâteau gateaux",
    ],
)
def test_inflections_share_a_stem(forms):
    assert len({tuple(stems(form)) for form in forms.split()}) == 1
    assert stems(forms.split()[0])


@pytest.mark.parametrize("pair", ["car career", "car care", "moth mother", "plan plane", "tuna tune", "past pasta"])
def test_unrelated_words_stay_apart(pair):
    assert len(set(stems(pair))) == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("My son doesn't like the car", ["son", "like", "car"]),
        ("Il aime son chat car il est doux", ["aime", "chat", "doux"]),
        ("Je bois du thé à la mer avec du pain", ["bois", "thé", "mer", "pain"]),
        ("Je bois du the avec mes amis", ["bois", "the", "amis"]),
        ("Los días de sol son los mejores del mes", ["días", "sol", "mejores", "mes"]),
        ("the ladder", ["ladder"]),
        ("I write C++", ["write", "c"]),
        ("son", ["son"]),
        ("and", []),
    ],
)
def test_a_stop_word_of_one_language_is_kept_in_another(text, words):
    assert [term.word for term in content_terms(text)] == words


def test_scripts_without_spaces_become_pairs():
    assert stems("我住在北京 with Ana, 猫") == ["我住", "住在", "在北", "北京", "ana", "猫"]


def test_combining_marks_stay_in_their_word():
    assert stems(unicodedata.normalize("NFD", "canción")) == stems("cancion")
    assert [term.word for term in content_terms("नमस्ते दुनिया")] == ["नमस्ते", "दुनिया"]


@given(TEXTS)
def test_a_term_points_at_its_word(text):
    assert all(text[term.start : term.end].lower() == term.word for term in content_terms(text))


@given(TEXTS)
def test_stems_are_those_of_the_content_terms(text):
    assert stems(text) == [term.stem for term in content_terms(text)]


@given(st.text("abcdeilmnorstéñ", min_size=3), st.sampled_from(["I saw the {}", "Vi el {} ayer", "Je vois le {}"]))
def test_a_stem_does_not_depend_on_its_sentence(word, sentence):
    text = sentence.format(word)
    inside = [term.stem for term in content_terms(text) if term.start == sentence.index("{")]
    assert inside in ([], stems(word))


@pytest.mark.parametrize(
    ("text", "language"),
    [("I live in Paris", "en"), ("Vivo en París con mi gato", "es"), ("J'habite à Madrid", "fr"), ("¿Dónde?", "es")],
)
def test_the_language_is_guessed_from_small_words(text, language):
    assert guess_language(text) == language


def test_the_default_language_stands_when_nothing_tells():
    assert guess_language("Paris 2024", default="fr") == "fr"


def test_cached_words_can_be_forgotten():
    stems("Tromsø harbour")
    forget_words()
    assert terms._look_up.cache_info().currsize == 0
