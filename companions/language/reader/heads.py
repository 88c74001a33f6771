"""From a network's state for each word to the claims of a passage."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from companions.language.reader.labels import BEARINGS, FLAGS, LEADS, RELATIONS
from companions.language.reader.passages import Passage

CHOICES = (len(RELATIONS), len(FLAGS), len(LEADS))
POINTERS = 4
"""To the first and last word of the clause, and to those of whom or what the claim is about."""
FARTHEST = 16
"""Pointers weigh a word's distance from the value up to here."""

_FAINTEST = 0.04
_LONGEST_OF = 5


@dataclass(frozen=True)
class Mark:
    """One claim, in the words that were typed."""

    value: str
    relation: str
    flags: frozenset[str] = frozenset()
    clause: str = ""
    """The person's own words for just this claim, if there are any."""
    lead: str = ""
    word_before: str = ""
    """The one before the value, which may be its article."""
    of: str = ""
    """The relative or pet that it is about, or the topic of a favourite or a limit."""
    language: str = "en"
    confidence: float = 1.0
    """That there is a claim here."""
    second_opinion: float | None = None
    """The same, by the small network, unless that is the only one."""
    relation_odds: Mapping[str, float] | None = None
    flag_logits: Mapping[str, float] | None = None
    clause_confidence: float = 1.0

    @property
    def time(self) -> str:
        return next((time for time in ("ended", "planned", "past") if time in self.flags), "now")

    @property
    def is_request(self) -> bool:
        """Such as "forget that". It is no fact about the person."""
        return self.relation.startswith("ask_")


class Heads:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = {name: weights[name] for name in weights if name.startswith("heads.")}

    def value_odds(self, passage: Passage, states: np.ndarray) -> np.ndarray:
        """For each word to be read, the odds that it is outside a value, starts one, or goes on with one."""
        return _softmax(self._linear("tags", states[passage.first :]))

    def doing_odds(self, passage: Passage, states: np.ndarray) -> np.ndarray:
        """For each word to be read, the odds that it is outside a doing, or part of one of each kind."""
        return _softmax(self._linear("doings", states[passage.first :]))

    def news_odds(self, passage: Passage, states: np.ndarray) -> np.ndarray:
        """For each word to be read, the odds that it tells of a change in the person's life."""
        return 1 / (1 + np.exp(-self._linear("news", states[passage.first :])[:, 0]))

    def bearing_odds(self, states: np.ndarray) -> dict[str, float]:
        """Of a passage that was read beside a fact."""
        return dict(zip(BEARINGS, _softmax(self._linear("bearings", states[0])).tolist(), strict=True))

    def values(self, passage: Passage, states: np.ndarray) -> list[tuple[int, int]]:
        """The first and last word of each, however faint."""
        spans = _value_spans(self.value_odds(passage, states))
        return [(passage.first + first, passage.first + last) for first, last in spans]

    def mark_of(self, passage: Passage, states: np.ndarray, first: int, last: int) -> Mark:
        """What would be claimed of these words, however unlikely it is that they are a value."""
        inside = 1 - _softmax(self._linear("tags", states[first : last + 1]))[:, 0]
        keys = self._linear("keys", states).reshape(len(states), POINTERS, -1)
        seen = np.concatenate([states[first], states[last], states[first : last + 1].mean(axis=0), states[0]])
        claim = np.maximum(self._linear("claim", seen), 0)
        relations, flags, leads = np.split(self._linear("choices", claim), np.cumsum(CHOICES)[:-1])

        queries = self._linear("queries", claim).reshape(POINTERS, -1)
        positions = np.arange(len(states))
        distances = np.clip(positions - np.clip(positions, first, last), -FARTHEST, FARTHEST) + FARTHEST
        distances[0] = 2 * FARTHEST + 1
        logits = np.einsum("wpd,pd->pw", keys, queries) / queries.shape[1] ** 0.5
        logits += self._weights["heads.distances"][:, distances]
        logits[0, 1 : passage.first] = logits[0, first + 1 :] = logits[1, 1:last] = -np.inf
        starts, ends, of_starts, of_ends = _softmax(logits)
        start, end = 1 + int(starts[1:].argmax()), 1 + int(ends[1:].argmax())
        of_start = 1 + int(of_starts[1:].argmax())
        of_end = of_start + int(of_ends[of_start : of_start + _LONGEST_OF].argmax())

        return Mark(
            value=passage.typed(first, last),
            relation=RELATIONS[relations.argmax()],
            flags=frozenset(flag for flag, logit in zip(FLAGS, flags, strict=True) if logit > 0),
            clause=passage.typed(start, end),
            word_before=passage.word_before(first),
            lead=LEADS[leads.argmax()],
            of=passage.typed(of_start, of_end) if of_starts[0] < 0.5 else "",
            confidence=float(inside.max()),
            relation_odds=dict(zip(RELATIONS, _softmax(relations).tolist(), strict=True)),
            flag_logits=dict(zip(FLAGS, flags.tolist(), strict=True)),
            clause_confidence=float(min(starts[start], ends[end])),
        )

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[f"heads.{name}.weight"].T + self._weights[f"heads.{name}.bias"]


def _value_spans(odds: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each value grows outwards from its likeliest word, so that a doubtful one has sharp edges too."""
    inside, starts_anew = 1 - odds[:, 0], odds[:, 1] > odds[:, 2]
    free = np.ones(len(odds), bool)
    found = []
    for peak in np.argsort(-inside, kind="stable").tolist():
        if inside[peak] < _FAINTEST:
            break
        if not free[peak]:
            continue
        joins = free & (inside >= inside[peak] / 2)
        first = last = peak
        while first and joins[first - 1] and not starts_anew[first]:
            first -= 1
        while last + 1 < len(odds) and joins[last + 1] and not starts_anew[last + 1]:
            last += 1
        # A word beside a value is its blurred edge, or the "and" of a list.
        free[max(first - 1, 0) : last + 1] = False
        free[last + 1 : last + 2] &= starts_anew[last + 1 : last + 2]
        found.append((first, last))
    yield from sorted(found)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
