import pytest

from companions.language.salience import SMALL_TALK, salience
from companions.language.terms import content_terms
from training.reader.examples import Example, quoting_label
from training.salience import salience_file


def of(word):
    [term] = content_terms(word)
    return salience(term.stem, term.word)


@pytest.mark.parametrize(
    ("small_talk", "subjects"),
    [
        ("think actually sounds haha maybe thing youll", "guitar sister diabetes Lisbon nurse kayak"),
        ("creo bueno cosa verdad dices", "guitarra hermana diabetes Sevilla enfermera"),
        ("crois vraiment mdr pense veux", "guitare sœur diabète Rennes infirmière"),
    ],
)
def test_small_talk_is_told_from_the_subjects_of_a_life(small_talk, subjects):
    assert [word for word in small_talk.split() if of(word) >= SMALL_TALK] == []
    assert [word for word in subjects.split() if of(word) < 2 * SMALL_TALK] == []


def test_an_unknown_word_is_judged_by_its_ending():
    assert of("zorbishly") < of("zorbologist") / 2
    assert min(of("Zorbak"), of("東京"), of("4711")) >= SMALL_TALK


def test_the_file_counts_values_and_names_and_leaves_out_the_words_of_a_few():
    def example(speaker, text, *rows):
        labels = tuple(quoting_label(row, text, []) for row in rows)
        return Example(text, (), labels, "en", "chat", speaker)

    examples = [
        example("a", "Think of it: I play the oboe in Oslo", "plays | {oboe}"),
        example("b", "it'll be oboes, I think, in Oslo", "likes | {oboes}"),
        example("c", "think of an oboe, it'll do in Oslo"),
        example("d", "it'll be Zorbak, Zorbak, Zorbak", "name | {Zorbak}"),
    ]
    assert salience_file(examples).splitlines()[1:] == ["itll 3 0", "oboe 3 2", "oslo 3 3", "think 3 0"]
