"""A memory reads well even where the reader's guess at a missing subject or article does not."""

import pytest

from companions.language.facts.phrasing import phrased
from companions.language.reader.heads import Mark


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
