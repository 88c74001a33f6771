"""From messages to facts: split, read, classify, and keep what is durable."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from companions.language.encoder import Encoder
from companions.language.facts.bar import CHATTY_MESSAGE, LONG_MESSAGE, LOOSE_CLAIMS, bar, hopeless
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
_WITHIN_REACH = 3.5
"""The encoder seldom raises a clause's log-odds by more than this."""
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


@dataclass(slots=True)
class _Message:
    length: int
    clauses: list[tuple[Clause, Wording]]
    shortlist: dict[int, _Candidate]
    """The clauses that are worth the encoder's time, by their position."""

    def margin(self, position: int, candidate: _Candidate) -> float:
        """By how much a clause clears its bar, in log-odds."""
        clause, wording = self.clauses[position]
        category, alone = _category(candidate), len(self.clauses) == 1
        height = bar(clause, wording, candidate.frame, category, message_length=self.length, alone=alone)
        return candidate.log_odds - height


def extract_facts(texts: Sequence[str], encoder: Encoder | None) -> list[list[Fact]]:
    """The durable facts that each message states about its writer."""
    messages = [_message(text) for text in texts]
    _reconsider([candidate for message in messages for candidate in message.shortlist.values()], encoder)
    kept = [list(islice(_kept(message), MAX_ENCODED)) for message in messages]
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
    candidates = [_candidate(Wording(text[:MAX_SENTENCE])) for text in texts]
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


def _candidate(wording: Wording) -> _Candidate:
    frame = read(wording)
    features = sparse_features(wording, frame)
    return _Candidate(wording, frame, features, get_classifier().by_words([features])[0])


def _message(text: str) -> _Message:
    """Split a message and shortlist its clauses, going by their words alone."""
    message = _Message(len(text), [(clause, Wording(clause.text)) for clause in _eligible(text)], {})
    hopeful = []
    for position, (clause, wording) in enumerate(message.clauses):
        if hopeless(clause, wording, message_length=len(text)):
            continue
        candidate = _candidate(wording)
        if candidate.factness < _WORTH_ENCODING or not _says_something(candidate.frame):
            continue
        if len(text) <= CHATTY_MESSAGE or message.margin(position, candidate) >= -_WITHIN_REACH:
            hopeful.append((position, candidate))
    message.shortlist.update(sorted(hopeful, key=lambda entry: -entry[1].factness)[:MAX_ENCODED])
    return message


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


def _says_something(frame: Frame) -> bool:
    return bool(frame.keys or frame.main.value or frame.subject != SELF or frame.main.attribute)


def _kept(message: _Message) -> Iterator[_Candidate]:
    for position, (_, wording) in enumerate(message.clauses):
        candidate = message.shortlist.get(position)
        if candidate and message.margin(position, candidate) >= 0:
            yield candidate
        elif message.length < LONG_MESSAGE and (relative := named_relative(wording)):
            yield _candidate(Wording(relative))


def _fact(candidate: _Candidate, given: str | None = None) -> Fact:
    category = _category(candidate)
    if given and (category != "sensitive" or given in _UNPROMOTABLE):
        category = given
    frame = read_style(candidate.wording, candidate.frame) if category == "style" else candidate.frame
    return Fact(candidate.wording.text, category, frame, candidate.vector)


def _category(candidate: _Candidate) -> str:
    odds = dict(zip(CATEGORIES, candidate.odds / max(candidate.factness, 1e-12), strict=False))
    frame = candidate.frame
    idiom = candidate.wording.search("figurative")  # "baking is my therapy"
    literal = [key for key in candidate.wording.keys if not (idiom and key.end == idiom.end())]
    names_something_private = any(kind_of(key.key) in _SENSITIVE_KINDS for key in literal)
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
