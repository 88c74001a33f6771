"""A fact, and the frame that says what it claims in a form that can be compared."""

from dataclasses import asdict, astuple, dataclass, field, fields
from typing import Any

import numpy as np

CATEGORIES = ("identity", "preference", "project", "constraint", "style", "relationship", "sensitive", "other")
SELF = "self"


@dataclass(frozen=True, slots=True)
class Claim:
    """One relation with its value. Values are keys: "#label" for a known concept, else a folded word of the text."""

    attribute: str
    """The relation; "exists" for a relative or pet as such, and "" for a text in which none was found."""
    value: tuple[str, ...] = ()
    positive: bool = True
    topic: tuple[str, ...] = ()
    """What a favourite or a limit is of."""
    subject: str = SELF
    """SELF, the key of a relative or pet, or the words that name someone else."""
    who: tuple[str, ...] = ()
    """What tells this relative from another of the same kind: a name, or a word like "older"."""
    time: str = "now"
    """Whether it holds "now", held in the "past", has "ended" or is "planned"."""
    words: str = ""
    """The value as it was typed."""

    @property
    def keys(self) -> tuple[str, ...]:
        return self.value + self.topic + self.who + (() if self.subject == SELF else (self.subject,))


@dataclass(frozen=True, slots=True)
class Frame:
    subject: str = SELF
    """This, `who` and `past` are those of the main claim."""
    who: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    """The main claim first. What is heard in chat has one; a text that was added whole may have several."""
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
    plain: str = ""
    """A sentence that says the claim and nothing else, if one can be built."""
    version: int = 0
    """That of the network which read it. Frames of the first release have 0, and other relations."""

    @property
    def main(self) -> Claim:
        return self.claims[0] if self.claims else Claim("")

    @property
    def all_keys(self) -> tuple[str, ...]:
        return self.keys + tuple(key for claim in self.claims for key in claim.keys)

    def to_json(self) -> dict[str, Any]:
        data = {name: _listed(value) for name, value in asdict(self).items()}
        return data | {"claims": [[_listed(part) for part in astuple(claim)] for claim in self.claims]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Frame":
        """The inverse of `to_json`. Missing fields take their defaults, so `{}` is a frame that claims nothing."""
        given = {one.name: _tupled(data[one.name]) for one in fields(cls) if one.name in data}
        # The first release kept these three with the frame alone.
        of_frame = [given.get("subject", SELF), given.get("who", ()), "past" if given.get("past") else "now"]
        claims = ([*claim, *of_frame] if len(claim) == 4 else claim for claim in data.get("claims", ()))
        given["claims"] = tuple(Claim(*map(_tupled, claim)) for claim in claims)
        return cls(**given)


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _tupled(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


@dataclass(frozen=True, slots=True)
class Fact:
    text: str
    category: str
    frame: Frame
    vector: np.ndarray | None = field(default=None, compare=False, repr=False)
    sure: bool = True
    """False where the line only hints at it. That bears out a known memory, and makes none."""
    firm: bool = True
    """Whether it may go against a memory. Of hints, only a likely ending may, and is then kept as if it were sure."""
