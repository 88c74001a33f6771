"""A memory reads well even where the reader's guess at a missing subject or article does not."""

import pytest

from companions.language.facts.phrasing import phrased, plain_sentence
from companions.language.reader.heads import Mark
from companions.language.reader.passages import passages


@pytest.mark.parametrize(
    ("value", "clause", "lead", "language", "expected"),
    [
        ("driving test", "driving test on friday", "I'm", "en", "driving test on friday"),
        ("examen", "examen el martes", "Estoy", "es", "examen el martes"),
        ("entretien", "entretien jeudi matin", "Je suis", "fr", "entretien jeudi matin"),
        ("Riga", "flying to Riga on friday", "I'm", "en", "I'm flying to Riga on friday"),
    ],
)
def test_a_plan_that_begins_with_its_occasion_is_given_no_subject(value, clause, lead, language, expected):
    assert phrased(Mark(value, "event", frozenset({"planned"}), clause, lead, language=language), []) == expected


@pytest.mark.parametrize(
    ("relation", "value", "expected"),
    [
        ("team", "billing team", "I'm on the billing team"),
        ("team", "the billing team", "I'm on the billing team"),
        ("team", "Payroll", "My team is Payroll"),
        ("stay", "my sister's", "I'm staying at my sister's"),
        ("stay", "Riga", "I'm staying in Riga"),
    ],
)
def test_a_built_sentence_fits_its_value(relation, value, expected):
    assert phrased(Mark(value, relation), []) == expected


@pytest.mark.parametrize(
    ("language", "relation", "typed", "sentence"),
    [
        ("en", "car", "bought an |octavia", "I drive an octavia"),
        ("en", "car", "we have |two vans", "My car: two vans"),
        ("en", "lives_with", "with |my folks", "I live with my folks"),
        ("en", "owns", "lost my |skis", "I have skis"),
        ("en", "is", "as an |usher", "I'm an usher"),
        ("es", "lives_with", "con una |prima", "Vivo con una prima"),
        ("es", "likes", "viendo |El Internado", "Me gusta El Internado"),
        ("es", "pet", "es un |akita", "Tengo un akita"),
        ("fr", "likes", "vive mon |métier", "J'aime mon métier"),
        ("fr", "project", "pour une |histoire", "Je travaille sur une histoire"),
        ("fr", "car", "dans mon |auto", "Je conduis mon auto"),
        ("fr", "trait", "toujours |peureuse", "Je suis peureuse"),
        ("en", "is", "as an |amputee", "I'm an amputee"),
        ("en", "does", "off to the |velodrome", "I'm into the velodrome"),
        ("es", "plays", "una partida del |tute", "Juego al tute"),
        ("es", "likes", "qué ricas las |chirimoyas", "Me gustan las chirimoyas"),
        ("es", "allergy", "alergia |al polen", "Tengo alergia al polen"),
        ("es", "allergy", "nada de |sésamo", "Mi alergia: sésamo"),
        ("fr", "car", "dans ma |twingo", "Je conduis une twingo"),
        ("fr", "allergy", "attention aux |fraises", "Je suis allergique aux fraises"),
        ("fr", "allergy", "pas de |céleri", "Mon allergie : céleri"),
        ("fr", "likes", "rien ne vaut l’|opéra", "J'aime l'opéra"),
        ("fr", "learning", "cours d'|islandais", "J'apprends l'islandais"),
        ("fr", "plays", "je rentre du |handball", "Je pratique le handball"),
    ],
)
def test_a_value_gets_its_article_from_the_line_or_a_sentence_that_needs_none(language, relation, typed, sentence):
    start, value = typed.split("|")
    [passage], [before] = passages(start + value), passages(start)
    mark = Mark(value, relation, word_before=passage.word_before(len(before.words)), language=language)
    assert plain_sentence(mark) == sentence


@pytest.mark.parametrize(
    ("relation", "value", "sentence"),
    [
        ("name", "anne-sophie", "My name is Anne-Sophie"),
        ("name", "will", "My name is Will"),
        ("reports_to", "the head of sales", "I report to the head of sales"),
        ("home", "nyc", "I live in nyc"),
        ("name", "DeShawn", "My name is DeShawn"),
        ("home", "lisbon", "I live in Lisbon"),
        ("likes", "turkey", "I like turkey"),
        ("home", "a narrowboat", "I live in a narrowboat"),
    ],
)
def test_names_and_known_places_get_their_capitals(relation, value, sentence):
    assert plain_sentence(Mark(value, relation)) == sentence


@pytest.mark.parametrize(
    ("of", "language", "sentence"),
    [
        ("your cats", "en", "My cats include Noor"),
        ("my boss", "en", "My boss is called Noor"),
        ("tus hijas", "es", "Entre mis hijas está Noor"),
        ("enfants", "fr", "Parmi mes enfants, il y a Noor"),
        ("ton fils", "fr", "Mon fils s'appelle Noor"),
    ],
)
def test_one_of_several_is_named_as_such(of, language, sentence):
    assert plain_sentence(Mark("Noor", "name", of=of, language=language)) == sentence


@pytest.mark.parametrize(
    ("clause", "lead", "language"),
    [("they put me on earlies", "I'm", "en"), ("ils m'ont mise du matin", "Je suis", "fr")],
)
def test_a_clause_with_a_subject_of_its_own_is_given_no_other(clause, lead, language):
    assert phrased(Mark(clause.split()[-1], "schedule", clause=clause, lead=lead, language=language), []) == clause
