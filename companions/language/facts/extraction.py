"""From messages to facts: split, read, classify, and keep what is durable."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from companions.language.encoder import Encoder
from companions.language.facts.bar import LONG_MESSAGE, LOOSE_CLAIMS, bar
from companions.language.facts.classifier import Sparse, get_classifier
from companions.language.facts.clauses import Clause, named_relative, split_clauses
from companions.language.facts.comparison import Verdict, judge
from companions.language.facts.concepts import kind_of
from companions.language.facts.features import sparse_features
from companions.language.facts.frames import CATEGORIES, SELF, Fact, Frame
from companions.language.facts.grammar import read, read_style
from companions.language.facts.voice import MAX_SENTENCE
from companions.language.facts.wording import Wording
from companions.language.secrets import holds_secret, looks_like_code

MAX_ENCODED = 32
"""The most clauses of one message that the encoder is asked about, and the most facts that it can yield."""

_WORTH_ENCODING = 0.08
_SENSITIVE_DOUBT = 0.2
_SENSITIVE_HINT = 0.02
_SENSITIVE_KINDS = frozenset({"health", "faith", "private"})
_ABOUT_OTHERS = frozenset({"status", "household", "siblings", "exists"})
_UNPROMOTABLE = ("relationship", "sensitive", "other")


@dataclass(slots=True, eq=False)
class _Candidate:
    wording: Wording
    frame: Frame
    features: Sparse
    odds: np.ndarray
    vector: np.ndarray | None = None

    @property
    def factness(self) -> float:
        return float(self.odds[: len(CATEGORIES)].sum())

    @property
    def log_odds(self) -> float:
        """Capped near 6, since certainty beyond that means nothing, and enough doubts must be able to outweigh it."""
        return math.log((self.factness + 0.002) / (max(1 - self.factness, 0) + 0.002))


def extract_facts(texts: Sequence[str], encoder: Encoder | None) -> list[list[Fact]]:
    """The durable facts that each message states about its writer."""
    messages = [[(clause, _candidate(clause.text)) for clause in _eligible(text)] for text in texts]
    shortlists = [_shortlist(message) for message in messages]
    _reconsider([candidate for shortlist in shortlists for candidate in shortlist], encoder)
    kept = [
        list(islice(_kept(message, shortlist, len(text)), MAX_ENCODED))
        for text, message, shortlist in zip(texts, messages, shortlists, strict=True)
    ]
    _reconsider([candidate for message in kept for candidate in message if candidate.vector is None], encoder)
    return [_reconciled([_fact(candidate) for candidate in message], encoder) for message in kept]


def describe(
    texts: Sequence[str], encoder: Encoder | None, categories: Sequence[str | None] | None = None
) -> list[Fact]:
    """A Fact for each text that is already known to be one, in the first or third person.

    A given category stands, unless it is promotable and the text reads as sensitive.
    """
    given = [None] * len(texts) if categories is None else categories
    if len(given) != len(texts):
        raise ValueError(f"{len(texts)} texts need as many categories, not {len(given)}")
    if any(category is not None and category not in CATEGORIES for category in given):
        raise ValueError(f"a category must be one of: {', '.join(CATEGORIES)}")
    candidates = [_candidate(text[:MAX_SENTENCE]) for text in texts]
    _reconsider(candidates, encoder)
    return [replace(_fact(c, category), text=text) for text, c, category in zip(texts, candidates, given, strict=True)]


def _eligible(text: str) -> list[Clause]:
    clauses = split_clauses(text)
    if not holds_secret(text):
        return clauses
    # A secret's value may have been split from the words that announce it.
    tainted = {index for index, clause in enumerate(clauses) if holds_secret(clause.text)}
    return [
        clause
        for index, clause in enumerate(clauses)
        if index not in tainted
        and not any(map(looks_like_code, clause.text.split()))
        and read(Wording(clause.text)).main.attribute not in LOOSE_CLAIMS
    ]


def _candidate(text: str) -> _Candidate:
    wording = Wording(text)
    frame = read(wording)
    features = sparse_features(wording, frame)
    return _Candidate(wording, frame, features, get_classifier().by_words([features])[0])


def _shortlist(message: list[tuple[Clause, _Candidate]]) -> list[_Candidate]:
    """The clauses that are worth the encoder's time, going by their words alone."""
    candidates = [c for clause, c in message if c.factness >= _WORTH_ENCODING and _stands_alone(clause, c)]
    return sorted(candidates, key=lambda candidate: -candidate.factness)[:MAX_ENCODED]


def _reconsider(candidates: list[_Candidate], encoder: Encoder | None) -> None:
    """Give each candidate its vector, and better odds if the weights were trained for this encoder."""
    if encoder is None or not candidates:
        return
    classifier = get_classifier()
    vectors = encoder.encode([candidate.wording.text for candidate in candidates])
    for candidate, vector in zip(candidates, vectors, strict=True):
        candidate.vector = vector
        if encoder.name == classifier.encoder_name:
            candidate.odds = classifier.by_meaning([candidate.features], vector[None])[0]


def _stands_alone(clause: Clause, candidate: _Candidate) -> bool:
    frame = candidate.frame
    if clause.asks or (clause.leans and not candidate.wording.search("speaker", 1)):
        return False
    return bool(frame.keys or frame.main.value or frame.subject != SELF or frame.main.attribute)


def _kept(message: list[tuple[Clause, _Candidate]], shortlist: list[_Candidate], length: int) -> Iterator[_Candidate]:
    for clause, c in message:
        if c in shortlist and c.log_odds >= bar(
            clause, c.wording, c.frame, _category(c), message_length=length, alone=len(message) == 1
        ):
            yield c
        elif length < LONG_MESSAGE and (relative := named_relative(c.wording)):
            yield _candidate(relative)


def _fact(candidate: _Candidate, given: str | None = None) -> Fact:
    category = _category(candidate)
    if given and (category != "sensitive" or given in _UNPROMOTABLE):
        category = given
    frame = read_style(candidate.wording, candidate.frame) if category == "style" else candidate.frame
    return Fact(candidate.wording.text, category, frame, candidate.vector)


def _category(candidate: _Candidate) -> str:
    odds = dict(zip(CATEGORIES, candidate.odds / max(candidate.factness, 1e-12), strict=False))
    frame = candidate.frame
    names_something_private = any(kind_of(key.key) in _SENSITIVE_KINDS for key in candidate.wording.keys)
    names_something_private |= bool(candidate.wording.search("private")) and odds["sensitive"] >= _SENSITIVE_HINT
    # A nurse on a cancer ward is not a patient.
    if names_something_private and frame.main.attribute not in ("job", "employer", "study"):
        return "sensitive"
    if odds["sensitive"] >= _SENSITIVE_DOUBT and frame.main.attribute in LOOSE_CLAIMS | {"like", "team", "plays"}:
        return "sensitive"
    mentions_others = frame.subject != SELF or any(kind_of(key) == "kin" for key in frame.keys)
    if not mentions_others and frame.main.attribute not in LOOSE_CLAIMS | _ABOUT_OTHERS:
        del odds["relationship"]  # "User lives in Graz" sounds like someone else
    best = max(odds, key=odds.__getitem__)
    if kind_of(frame.subject) in ("kin", "pet") or (frame.subject != SELF and best not in _UNPROMOTABLE):
        return "sensitive" if best == "sensitive" else "relationship"
    return best


def _reconciled(facts: list[Fact], encoder: Encoder | None) -> list[Fact]:
    """Make the facts of one message agree: drop repeats and what it corrects, and let rivals stand side by side."""
    dropped: set[int] = set()
    for first, second in combinations(range(len(facts)), 2):
        if first in dropped or second in dropped:
            continue
        [verdict] = judge(facts[second], [facts[first]], encoder)
        if verdict is Verdict.SAME:
            dropped.add(second)
        elif verdict is Verdict.REPLACES and facts[first].frame.changed != facts[second].frame.changed:
            dropped.add(first if facts[second].frame.changed else second)
        elif verdict is Verdict.REPLACES:
            for index in (first, second):
                facts[index] = replace(facts[index], frame=replace(facts[index].frame, listed=True))
    return [fact for index, fact in enumerate(facts) if index not in dropped]
