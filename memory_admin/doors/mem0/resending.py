"""Many apps send each turn with the whole history, or with a window of it. The client gives its lines no ids."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Max

from companions.accounts.deletion_marks import deleted_among
from companions.accounts.models import Person
from companions.conversations.log import Line
from companions.conversations.models import Message

# How many more times than one call shows them the same words are counted.
SPARE = 4


def with_ids(person: Person, conversation: str, lines: Sequence[Line]) -> list[Line]:
    """A line is named after its words, and how often they came before. The log then drops what it has, or deleted.

    The person's lines are history up to the first that is not known. From there on, every line is new.
    """
    candidates = _candidates(conversation, lines)
    wanted = {one for ids in candidates for one in ids}
    taken = set(person.messages.filter(client_id__in=wanted).values_list("client_id", flat=True))
    taken |= deleted_among(person, "message", wanted - taken)

    own = [n for n, line in enumerate(lines) if line.role == Message.Role.USER]
    first_new = next((n for n in own if candidates[n][0] not in taken), None)
    if first_new is None and own:
        again = len(own) == 1 or _is_said_again(person, conversation, lines[own[-1]], after=lines[own[-2]])
        first_new = own[-1] if again else len(lines)

    named = []
    for n, (line, ids) in enumerate(zip(lines, candidates, strict=True)):
        free = (one for one in ids if n < (first_new or 0) or one not in taken)
        name = next(free, f"mem0-{uuid.uuid4().hex}")
        taken.add(name)
        named.append(replace(line, id=name))
    return named


def _candidates(conversation: str, lines: Sequence[Line]) -> list[list[str]]:
    seen, candidates = Counter[str](), []
    for line in lines:
        words = hashlib.sha256(f"{conversation}\0{line.role}\0{line.text.strip()}".encode()).hexdigest()[:32]
        candidates.append([f"mem0-{words}-{seen[words] + n}" for n in range(SPARE + 1)])
        seen[words] += 1
    return candidates


def _is_said_again(person: Person, conversation: str, line: Line, *, after: Line) -> bool:
    """If the log has the two in this order already, or no longer has the last, the call is a copy of an earlier one."""
    said = person.messages.filter(
        conversation__client_id=conversation, role=Message.Role.USER, text__in=[line.text, after.text]
    )
    latest = dict(said.values_list("text").annotate(Max("number")))
    return line.text in latest and latest[line.text] <= latest.get(after.text, 0)
