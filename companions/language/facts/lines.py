"""A line as it is read: with the lines before it."""

from dataclasses import dataclass
from functools import cached_property

from companions.language.facts.claims import LONGEST_READ
from companions.language.reader.passages import Turn
from companions.language.secrets import holds_secret
from companions.language.sentences import sentences


@dataclass(frozen=True)
class Line:
    """What the person wrote, and the lines before it. Those give it meaning, and are no evidence themselves."""

    text: str
    before: tuple[Turn, ...] = ()

    @property
    def around(self) -> str:
        return " ".join([*(turn.text for turn in self.before), self.text[:LONGEST_READ]])

    @property
    def answers(self) -> bool:
        return bool(self.before) and not self.before[-1].own and "?" in self.before[-1].text

    @cached_property
    def holds_secret(self) -> bool:
        """A bare word is a secret if it answers a request for one."""
        before = sentences(self.before[-1].text[-400:]) if self.before else []
        asked = [sentence.rstrip(" ?") for sentence in before if sentence.endswith("?") or not holds_secret(sentence)]
        return holds_secret(self.text) or any(holds_secret(f"{one}: {self.text[:200]}") for one in asked)
