import re

import numpy as np
import pytest

from companions.language.facts import arbiter, classifier, describe
from companions.language.facts.concepts import DATA
from companions.language.facts.language import languages
from companions.language.facts.wording import Wording


def test_every_language_has_every_pattern():
    assert len({frozenset(language.patterns) for language in languages().values()}) == 1


def test_concepts_are_spelt_as_the_grammar_sees_words():
    lines = [line for line in (DATA / "concepts.txt").read_text().splitlines() if line and line[0] not in "#["]
    assert [line for line in lines if not re.fullmatch(r"[a-z0-9@+, |]+", line)] == []


@pytest.mark.parametrize("path", [classifier.WEIGHTS, arbiter.WEIGHTS])
def test_the_weights_are_plain_arrays_made_for_the_default_encoder(encoder, path):
    with np.load(path, allow_pickle=False) as arrays:
        assert str(dict(arrays)["encoder"]) == encoder.name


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
