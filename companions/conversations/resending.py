"""Recognising what was sent before, so that it is not logged twice, and does not come back once deleted.

A line is known by its id: the client's own, or one made from its content (`content_ids.py`). One that has a time is
also known by that time and its words, whatever its id.
"""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from django.db.models import Max

from companions.accounts.deletion_marks import deleted_among
from companions.accounts.models import Person
from companions.batches import in_batches
from companions.conversations.content_ids import IN_CALLS, ContentIds
from companions.conversations.models import Conversation, Message

if TYPE_CHECKING:
    from companions.conversations.log import Line

# A window on a history hides how often the same words came before it. This many more times are counted.
SPARE_IDS = 4


@dataclass(frozen=True)
class Recognised:
    """Ids that were sent before."""

    stored: set[str]
    deleted: set[str]

    def __contains__(self, line_id: object) -> bool:
        return line_id in self.stored or line_id in self.deleted


def recognise(person: Person, ids: Iterable[str]) -> Recognised:
    wanted, stored = set(ids), set[str]()
    for some in in_batches(wanted):
        stored.update(person.messages.filter(client_id__in=some).values_list("client_id", flat=True))
    return Recognised(stored, deleted_among(person, "message", wanted - stored))


def copy_key(conversation: str, at: datetime, text: str) -> str:
    """What a line has in common with itself sent again, whatever its id."""
    return f"{conversation}\0{at.timestamp():.6f}\0{text}"


def new_lines(person: Person, conversation: str, ids: Sequence[str], lines: Sequence["Line"]) -> dict[str, "Line"]:
    """By id, those that are neither in the log nor deleted."""
    known = recognise(person, (line.id for line in lines if line.id))
    new: dict[str, Line] = {}
    for line_id, line in zip(ids, lines, strict=True):
        if line_id not in known:
            new.setdefault(line_id, line)
    copies = {line_id: copy_key(conversation, line.at, line.text) for line_id, line in new.items() if line.at}
    deleted = deleted_among(person, "copy", copies.values())
    return {line_id: line for line_id, line in new.items() if copies.get(line_id) not in deleted}


def with_copies_withheld(thread: Conversation, lines: Mapping[str, "Line"]) -> dict[str, "Line"]:
    """With the time and the words of a withheld line, a line is that one sent again, whatever its id."""
    times = {line.at for line in lines.values() if line.at and line.at <= thread.last_at}
    known = set(thread.messages.filter(withheld=True, at__in=times).values_list("at", "text")) if times else set()
    return {key: replace(line, withheld=True) if (line.at, line.text) in known else line for key, line in lines.items()}


def with_content_ids(person: Person, conversation: str, lines: Sequence["Line"]) -> list["Line"]:
    """For clients that give no ids, and send each turn with the whole history or a window on it.

    The person's lines are history up to the first that is not known. From there on every line is new, and takes the
    first of its ids that is free. The log then drops the others. Under the person's lock.
    """
    ids = ContentIds(IN_CALLS)
    choices = [ids.next_with_spares(conversation, line.role, line.text.strip(), spares=SPARE_IDS) for line in lines]
    known = recognise(person, (one for each in choices for one in each))
    first_new = _first_new(person, conversation, lines, [each[0] in known for each in choices])

    named, given = [], set[str]()
    for position, (line, each) in enumerate(zip(lines, choices, strict=True)):
        free = (one for one in each if position < first_new or not (one in known or one in given))
        line_id = next(free, uuid.uuid4().hex)
        given.add(line_id)
        named.append(replace(line, id=line_id))
    return named


def _first_new(person: Person, conversation: str, lines: Sequence["Line"], known: Sequence[bool]) -> int:
    own = [position for position, line in enumerate(lines) if line.role == Message.Role.USER]
    if unknown := [position for position in own if not known[position]]:
        return unknown[0]
    if len(own) < 2:
        return own[0] if own else 0
    return own[-1] if _is_said_again(person, conversation, lines[own[-1]], after=lines[own[-2]]) else len(lines)


def _is_said_again(person: Person, conversation: str, line: "Line", *, after: "Line") -> bool:
    """If the log has the two in this order already, or no longer has the last, the call is a copy of an earlier one."""
    said = person.messages.filter(
        conversation__client_id=conversation, role=Message.Role.USER, text__in=[line.text, after.text]
    )
    latest = dict(said.values_list("text").annotate(Max("number")))
    return line.text in latest and latest[line.text] <= latest.get(after.text, 0)
