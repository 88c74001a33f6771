import html
import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.fingerprints import Recogniser, fingerprints_of

LINES = [
    "I live in Lisbon.",
    "Hi! I'm allergic to shellfish, sadly.",
    "Mi hermana está enferma desde marzo",
    "J'ai quitté l'hôpital hier. C'était dur.",
    "My sister moved to Tromsø last winter and since then she has not called our mother once, which worries all of us "
    "far more than we would ever admit to her.",
]
WRAPPERS = [
    "{}",
    "Before\n\n{}\n\nAfter",
    "USER: {}\nASSISTANT: Fine",
    'Query: """{}"""',
    "Message: ```{}```",
    "<user_query>{}</user_query>",
    "Then they wrote {} and left",
]
secrets = st.text("0123456789abcdef", min_size=4, max_size=4)


def left_of(text, lines, secret="secret", **options):
    letters = list(text)
    for start, end in Recogniser(fingerprints_of(lines, secret), secret).find(text, **options):
        letters[start:end] = " " * (end - start)
    return re.findall(r"[^\W_]+", "".join(letters))


@given(
    st.sampled_from(LINES),
    st.sampled_from(WRAPPERS),
    st.sampled_from([str, str.upper, html.escape, lambda line: json.dumps(line)[1:-1]]),
    secrets,
)
def test_a_line_is_found_whole_however_it_is_wrapped_or_escaped(line, wrapper, written, secret):
    assert left_of(wrapper.format(written(line)), LINES, secret) == left_of(wrapper.format(""), [])


@given(st.sampled_from(LINES[:3]), st.sampled_from(WRAPPERS[:-1]), st.data(), secrets)
def test_a_line_is_found_with_any_one_typo(line, wrapper, data, secret):
    at = data.draw(st.integers(line.find("!") + 2, len(line) - 3))
    head, one, other, tail = line[:at], line[at], line[at + 1], line[at + 2 :]
    middle = data.draw(st.sampled_from([other, other + one, one + one + other, "x" + other, one + " " + other]))
    typed, mended = data.draw(st.permutations([head + middle + tail, line]))
    left = left_of(wrapper.format(mended), [typed], secret)
    assert [word for word in left if len(word) > 2] == left_of(wrapper.format(""), [])


@given(secrets)
def test_a_line_that_says_something_else_is_not_found(secret):
    lines = ["I live in Lisbon.", "We have a cat at home.", "I am 34 years old.", "Zanzibar", "ok", "How are you?"]
    for text in ["I live in Porto.", "I live in London.", "We have a dog at home.", "I am 35 years old.", *lines[-2:]]:
        assert left_of(text, lines, secret) == left_of(text, [])


@pytest.mark.parametrize(
    ("text", "found"), [("Zanzibar!", True), ("Ana: Zanzibar\nLena: Oh", True), ("Is Zanzibar far?", False)]
)
def test_a_word_or_two_count_only_where_they_are_set_apart(text, found):
    assert ("Zanzibar" not in left_of(text, ["Zanzibar"])) == found


def test_a_sentence_that_was_said_again_is_spared_and_its_old_neighbour_is_not():
    line = "I live in Lisbon. My salary is low."
    assert left_of(line, [line], but_not=["I live in Lisbon!"]) == ["I", "live", "in", "Lisbon"]


def test_a_script_without_spaces_is_found_inside_a_sentence():
    assert left_of("他说我住在里斯本的老城区对吗", ["我住在里斯本的老城区。"]) == ["他说", "对吗"]


def test_fingerprints_match_only_under_their_own_secret():
    assert not Recogniser(fingerprints_of(LINES, "one"), "other").find("\n".join(LINES))


@given(st.text(), st.text())
def test_any_text_can_be_fingerprinted_and_searched(line, text):
    assert all(0 <= start < end <= len(text) for start, end in Recogniser(fingerprints_of([line], ""), "").find(text))


def test_two_typos_are_forgiven_in_a_long_sentence():
    assert left_of("USER: My sister moved to Lisbon last winter.", ["My sistre moved to Lisbn last winter"]) == ["USER"]


def test_unrelated_sentences_do_not_match_by_chance():
    chance, letters = random.Random(1), re.findall("[a-z]", " ".join(LINES))
    words = ["".join(chance.choices(letters, k=chance.randint(3, 7))) for _ in range(3000)]
    lines = [" ".join(chance.sample(words, 6)) for _ in range(1200)]
    assert not Recogniser(fingerprints_of(lines[:1000], "secret"), "secret").find(".\n".join(lines[1000:]))
