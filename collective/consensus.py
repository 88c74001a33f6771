"""The consensus rule: from the evidence for one memory to what becomes of its collective fact."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import combinations
from typing import Any


@dataclass(frozen=True)
class Witness:
    """One companion hearing the fact, in one session of a conversation with this cast, from one message."""

    id: int
    companion: int
    session: str
    cast: str
    message: int
    at: datetime

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "at": self.at.isoformat()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Witness":
        return cls(**{**stored, "at": datetime.fromisoformat(stored["at"])})


@dataclass(frozen=True)
class Evidence:
    """All that is known of a memory now."""

    witnesses: tuple[Witness, ...] = ()
    # Ids of the witnesses who heard it before something contradicted it. They are not among `witnesses`.
    superseded: frozenset[int] = frozenset()
    current: bool = True
    promotable: bool = True
    erased: bool = False


@dataclass(frozen=True)
class Ruling:
    # Why the active fact falls, if it does.
    invalidated: str = ""
    # A new fact rises. This can follow a fall, if enough was heard after the contradiction.
    promoted: bool = False
    reinforcements: int = 0
    # The evidence of the fact that is active afterwards, if there is one.
    counted: tuple[Witness, ...] = ()


def rule(evidence: Evidence, counted: Collection[Witness] = ()) -> Ruling:
    """`counted` is what the memory's active fact rests on; it is empty if there is none."""
    standing = independent(evidence.witnesses)
    invalidated = _reason_to_fall(evidence, counted) if counted else ""
    if counted and not invalidated:
        before = {(witness.companion, witness.session) for witness in counted}
        messages = {witness.message for witness in standing if (witness.companion, witness.session) not in before}
        return Ruling(reinforcements=len(messages), counted=standing)
    if evidence.current and evidence.promotable and has_consensus(standing):
        return Ruling(invalidated, promoted=True, counted=standing)
    return Ruling(invalidated)


def _reason_to_fall(evidence: Evidence, counted: Collection[Witness]) -> str:
    if evidence.erased:
        return "erased"
    if any(witness.id in evidence.superseded for witness in counted):
        return "contradicted"
    if not evidence.witnesses:
        return "no_evidence"
    return "" if evidence.promotable else "not_promotable"


def independent(witnesses: Iterable[Witness]) -> tuple[Witness, ...]:
    """The first witness of each companion in each session: repeating it there adds nothing."""
    first: dict[tuple[int, str], Witness] = {}
    for witness in sorted(witnesses, key=lambda witness: (witness.at, witness.id)):
        first.setdefault((witness.companion, witness.session), witness)
    return tuple(first.values())


def has_consensus(witnesses: Iterable[Witness]) -> bool:
    """Two companions heard it in two sessions, and not just as members of the same group."""
    # A session has one cast, so one witness for each companion and cast is enough to look at.
    voices = {(witness.companion, witness.cast): witness for witness in witnesses}.values()
    return any(
        one.companion != other.companion and one.session != other.session and one.cast != other.cast
        for one, other in combinations(voices, 2)
    )


def confidence(*, companions: int, sessions: int) -> float:
    """Each companion halves the doubt. Further sessions can halve it once more between them, and no more."""
    return 1 - 0.5**companions * (0.5 + 1 / sessions)
