"""What Open WebUI, LibreChat and Grok share: a list of messages that name their parents, of which one branch shows."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .branches import shown_branch
from .dates import Clock
from .items import Item, Line, Role, Skipped, Thread, object_of, stable_id, text_of

ROLES: dict[str, Role] = {"user": "user", "human": "user", "assistant": "companion"}

_REASONING = re.compile(r"\A\s*(?:<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|:::thinking.*?(?::::|\Z))", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Turn:
    id: str
    parent: str | None
    role: Role | None
    text: str
    at: object


@dataclass(frozen=True, kw_only=True)
class Chat:
    app: str
    id: str
    title: str
    messages: Sequence[Any]
    turn_of: Callable[[dict[str, Any]], Turn]
    leaf: str = ""
    started: object = None
    off_record: bool = False

    def lines(self, clock: Clock, line: int) -> Iterator[Item]:
        turns = (self.turn_of(object_of(message)) for message in self.messages)
        branch = shown_branch(((turn.id, turn.parent, clock.read(turn.at, line)) for turn in turns), self.leaf)
        thread, at = None, clock.read(self.started, line)
        for index in branch:
            message = object_of(self.messages[index])
            turn = self.turn_of(message)
            at = clock.read(turn.at, line) or at
            thread = thread or Thread(f"{self.app}-{stable_id(self.id or (turn.id, turn.text))}", self.title)
            text = _REASONING.sub("", turn.text).strip() if turn.role == "companion" else turn.text
            if not (turn.role and text.strip()):
                yield Skipped("too_long" if message.get("oversized") else "empty" if turn.role else "not_speech")
                continue
            # Not by its conversation: a copy of a chat, or the chat exported in another way, has the same messages.
            line_id = stable_id(self.app, turn.id or (thread.id, index), at, text)
            yield Line(thread=thread, id=line_id, role=turn.role, text=text, at=at, off_record=self.off_record)
        if len(branch) < len(self.messages):
            yield Skipped("other_branch", len(self.messages) - len(branch))


def spoken_text(content: object) -> str:
    """Content that is text, or a list of parts of which some are."""
    if not isinstance(content, list):
        return text_of(content)
    spoken = (part.get("text") for part in map(object_of, content) if part.get("type") in ("text", "output_text"))
    return "\n\n".join(filter(None, (text_of(object_of(text).get("value", text)) for text in spoken)))
