"""A fact, and the frame that says what it claims in a form that can be compared."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

CATEGORIES = ("identity", "preference", "project", "constraint", "style", "relationship", "sensitive", "other")
SELF = "self"
# One has so many of these that two unnamed ones are probably two people.
ACQUAINTANCES = frozenset({"#friend", "#colleague", "#cousin", "#neighbour", "#niece", "#nephew", "#aunt", "#uncle"})
PARENTS = frozenset({"#mother", "#father", "#parent"})
PARTNERS = frozenset({"#wife", "#husband", "#partner", "#girlfriend", "#boyfriend", "#fiance"})


@dataclass(frozen=True, slots=True)
class Claim:
    """One attribute with its value. Values are keys: "#label" for a known concept, else a folded word of the text."""

    attribute: str
    value: tuple[str, ...] = ()
    positive: bool = True
    topic: tuple[str, ...] = ()
    """What a favourite or a measure is of."""


@dataclass(frozen=True, slots=True)
class Frame:
    subject: str = SELF
    """SELF, the key of a relative or pet, or the words that name someone else."""
    who: tuple[str, ...] = ()
    """What tells this relative from another of the same kind: a name, or a word like "older"."""
    claims: tuple[Claim, ...] = ()
    """The main claim first."""
    keys: tuple[str, ...] = ()
    """All that the text says beyond its subject and the wording of its claims."""
    names: tuple[str, ...] = ()
    language: str = "en"
    past: bool = False
    changed: bool = False
    """The text announces a change: "now", "no longer", "I quit"."""
    also: bool = False
    """The text adds to something else ("I also work as"), so its value displaces no other."""
    listed: bool = False
    """Said in one breath with a rival value, so the person holds both."""

    @property
    def main(self) -> Claim:
        return self.claims[0] if self.claims else Claim("")

    @property
    def all_keys(self) -> tuple[str, ...]:
        return (
            self.keys + self.who + self.main.value + self.main.topic + (() if self.subject == SELF else (self.subject,))
        )

    def to_json(self) -> dict[str, Any]:
        data = {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}
        data["claims"] = [[c.attribute, list(c.value), c.positive, list(c.topic)] for c in self.claims]
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Frame":
        """The inverse of `to_json`. Missing fields take their defaults, so `{}` is a frame that claims nothing."""
        return cls(
            subject=data.get("subject", SELF),
            who=tuple(data.get("who", ())),
            claims=tuple(Claim(a, tuple(v), p, tuple(t)) for a, v, p, t in data.get("claims", ())),
            keys=tuple(data.get("keys", ())),
            names=tuple(data.get("names", ())),
            language=data.get("language", "en"),
            past=data.get("past", False),
            changed=data.get("changed", False),
            also=data.get("also", False),
            listed=data.get("listed", False),
        )


@dataclass(frozen=True, slots=True)
class Fact:
    text: str
    category: str
    frame: Frame
    vector: np.ndarray | None = field(default=None, compare=False, repr=False)
