"""Finds the words by which a person's own log says a memory's value in another language."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef

from companions.accounts.models import Person
from companions.batches import Among, in_batches
from companions.conversations.models import LineIndex, Message
from companions.conversations.search.pieces import pieces_of
from companions.language.encoder import Encoder
from companions.language.facts import Fact, telltales
from companions.language.facts.language import languages
from companions.language.guessing import guess_language
from companions.language.terms import content_terms, stems
from companions.memories.models import Observation

# Cosines of a line with a memory: for its words to be looked at, and for it to count as a translation in any case.
_NEAR_LINE, _SAME_LINE = 0.3, 0.6
_NEARLY_SAME_LINE, _MOST_WHOLE = 0.4, 40
_SAME_WORD = 0.78
_MOST_LINES, _MOST_WORDS, _LONGEST_LINE = 2000, 3000, 2000
_Score = tuple[float, int, int]
"""A cosine, the line's id, and the position of the fact."""


class _Near(NamedTuple):
    text: str
    language: str
    fact: int | None
    """The position of the fact that the whole line seems to say, if there is one."""


def translated_telltales(
    person: Person, facts: Sequence[Fact], encoder: Encoder | None, *, whole_lines: bool = True
) -> list[set[frozenset[str]]]:
    """For each fact. The table of concepts knows common things; this finds the rest. Call it outside the lock.

    The encoder knows few rare words alone, so with `whole_lines` the meaning of a line is enough.
    """
    found: list[set[frozenset[str]]] = [set() for _ in facts]
    if encoder is None or not facts:
        return found
    spoken = {fact.frame.language for fact in facts}
    lines = [line for line in _near_lines(person, facts, encoder) if spoken != {line.language}]
    for text, language, n in lines if whole_lines else ():
        if n is not None and language != facts[n].frame.language:
            found[n].add(frozenset(stems(text)))

    foreign = list(dict.fromkeys(word for line in lines for word in _uncommon_words(line)))[:_MOST_WORDS]
    own = [(n, word) for n, fact in enumerate(facts) for word in _telling_words(fact)] if foreign else []
    if own:
        cosines = encoder.encode([word for _, word in own]) @ encoder.encode([word for _, word, _ in foreign]).T
        for (n, _), row in zip(own, cosines, strict=True):
            alike = (foreign[position] for position in np.flatnonzero(row >= _SAME_WORD))
            found[n].update(frozenset([stem]) for code, _, stem in alike if code != facts[n].frame.language)
    return found


def _telling_words(fact: Fact) -> list[str]:
    """Those that give it away by themselves, and its value if that is several words."""
    alone = {stem for together in telltales(fact) if len(together) == 1 for stem in together}
    value = fact.frame.main.words
    words = [term.word for term in content_terms(fact.text[:_LONGEST_LINE]) if term.stem in alone]
    return [*words, value] if " " in value else words


def _near_lines(person: Person, facts: Sequence[Fact], encoder: Encoder) -> list[_Near]:
    """The nearest in meaning, after those that have no vectors yet."""
    vectors = np.array(
        [np.zeros(encoder.dimensions) if one.vector is None else one.vector for one in facts], np.float32
    )
    scores = []
    rows = LineIndex.objects.filter(person=person, encoder=encoder.name, message__withheld=False).exclude(vectors=b"")
    for some in in_batches(rows.values_list("pk", "vectors").iterator()):
        counts = np.array([len(packed) // encoder.dimensions for _, packed in some])
        pieces = np.frombuffer(b"".join(packed for _, packed in some), np.int8).reshape(-1, encoder.dimensions)
        units = pieces / np.maximum(np.linalg.norm(pieces.astype(np.float32), axis=1, keepdims=True), 1)
        cosines = np.maximum.reduceat(units @ vectors.T, np.cumsum(counts) - counts)
        best = zip(cosines.max(axis=1).tolist(), cosines.argmax(axis=1).tolist(), some, strict=True)
        scores += [(score, pk, n) for score, n, (pk, _) in best if score >= _NEAR_LINE]
    near = sorted(scores, reverse=True)[:_MOST_LINES]
    lines = Message.objects.filter(Among("pk", [pk for _, pk, _ in near]))
    # "Vivo en Oporto" is as near to "I live in Lisbon" as its translation is, but the reader has told them apart.
    lines = lines.annotate(understood=Exists(Observation.objects.filter(message=OuterRef("pk"))))
    texts = {pk: (text, understood) for pk, text, understood in lines.values_list("pk", "text", "understood")}
    near = _judged_whole(near, {pk: text for pk, (text, _) in texts.items()}, facts, vectors, encoder)
    waiting = person.messages.filter(to_index=True, withheld=False).order_by("-number")[:_MOST_LINES]
    found: list[tuple[str, int | None]] = [(text, None) for text in waiting.values_list("text", flat=True)]
    found += [
        (texts[pk][0], n if score >= _SAME_LINE and not texts[pk][1] else None) for score, pk, n in near if pk in texts
    ]
    return [_Near(text, guess_language(text), n) for text, n in found]


def _judged_whole(
    near: Sequence[_Score], texts: Mapping[int, str], facts: Sequence[Fact], vectors: np.ndarray, encoder: Encoder
) -> list[_Score]:
    """A reply's stored vector lacks its stop words, so one that just falls short of a translation is encoded whole."""
    close = ((pk, n) for score, pk, n in near if _NEARLY_SAME_LINE <= score < _SAME_LINE and pk in texts)
    foreign = ((pk, n) for pk, n in close if guess_language(texts[pk]) != facts[n].frame.language)
    whole = {
        pk: float((encoder.encode(pieces_of(texts[pk][:_LONGEST_LINE], is_reply=True)) @ vectors[n]).max(initial=0))
        for pk, n in islice(foreign, _MOST_WHOLE)
    }
    return [(max(score, whole.get(pk, 0)), pk, n) for score, pk, n in near]


def _uncommon_words(line: _Near) -> list[tuple[str, str, str]]:
    """Each with its language and its stem."""
    terms = content_terms(line.text[:_LONGEST_LINE])
    return [
        (line.language, term.word, term.stem) for term in terms if term.stem not in languages()[line.language].common
    ]
