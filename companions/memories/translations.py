"""Finds the words by which a person's own log says a memory's value in another language."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from companions.accounts.models import Person
from companions.batches import Among, in_batches
from companions.conversations.models import LineIndex, Message
from companions.language.encoder import Encoder
from companions.language.facts import Fact, telltales
from companions.language.facts.language import languages
from companions.language.guessing import guess_language
from companions.language.terms import content_terms

# Cosines: of a line with a memory, for its words to be looked at, and of two words, for one to be the other.
_NEAR_LINE, _SAME_WORD = 0.35, 0.78
_MOST_LINES, _MOST_WORDS, _LONGEST_LINE = 2000, 3000, 2000


def translated_telltales(person: Person, facts: Sequence[Fact], encoder: Encoder | None) -> list[set[frozenset[str]]]:
    """For each fact. The table of concepts knows common things; this finds the rest. Call it outside the lock."""
    vectors = np.array([fact.vector for fact in facts if fact.vector is not None])
    candidates = _words_by_language(_near_lines(person, vectors, encoder)) if encoder and len(vectors) else {}
    spoken = {fact.frame.language for fact in facts}
    foreign = [(code, *word) for code, words in candidates.items() if spoken != {code} for word in words.items()]
    foreign = foreign[:_MOST_WORDS]
    found: list[set[frozenset[str]]] = [set() for _ in facts]
    if not (foreign and encoder):
        return found
    own = [(n, word) for n, fact in enumerate(facts) for word in _telling_words(fact)]
    cosines = (
        encoder.encode([word for _, word in own]) @ encoder.encode([word for _, word, _ in foreign]).T if own else []
    )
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


def _near_lines(person: Person, vectors: np.ndarray, encoder: Encoder) -> list[str]:
    """The nearest in meaning, after those that have no vectors yet."""
    scores = []
    rows = LineIndex.objects.filter(person=person, encoder=encoder.name, message__withheld=False).exclude(vectors=b"")
    for some in in_batches(rows.values_list("pk", "vectors").iterator()):
        counts = np.array([len(packed) // encoder.dimensions for _, packed in some])
        pieces = np.frombuffer(b"".join(packed for _, packed in some), np.int8).reshape(-1, encoder.dimensions)
        units = pieces / np.maximum(np.linalg.norm(pieces.astype(np.float32), axis=1, keepdims=True), 1)
        best = np.maximum.reduceat((units @ vectors.T).max(axis=1), np.cumsum(counts) - counts)
        scores += [(score, pk) for score, (pk, _) in zip(best.tolist(), some, strict=True) if score >= _NEAR_LINE]
    near = [pk for _, pk in sorted(scores, reverse=True)[:_MOST_LINES]]
    texts = dict(Message.objects.filter(Among("pk", near)).values_list("pk", "text"))
    waiting = person.messages.filter(to_index=True, withheld=False).order_by("-number")[:_MOST_LINES]
    return [*waiting.values_list("text", flat=True), *(texts[pk] for pk in near if pk in texts)]


def _words_by_language(lines: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each uncommon word, with its stem."""
    words: dict[str, dict[str, str]] = defaultdict(dict)
    for line in lines:
        code = guess_language(line)
        terms = content_terms(line[:_LONGEST_LINE])
        words[code].update((term.word, term.stem) for term in terms if term.stem not in languages()[code].common)
    return words
