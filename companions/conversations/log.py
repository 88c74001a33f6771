"""Writing to the log, and finding what is in it."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.locking import raise_counter
from companions.accounts.models import Person
from companions.accounts.validation import check_id, check_metadata, check_text, check_time
from companions.batches import Among
from companions.conversations.cast import cast_key
from companions.conversations.models import Companion, Conversation, Message
from companions.conversations.off_record import OffRecordWords
from companions.conversations.resending import new_lines, with_copies_withheld
from companions.conversations.sessions import assign_sessions
from companions.errors import Invalid, NotFound
from companions.lookups import select_one, update

MAX_TEXT = 200_000
MAX_LINES = 1_000


@dataclass(frozen=True, slots=True)
class Line:
    """A line on its way in."""

    role: str
    text: str
    id: str | None = None
    at: datetime | None = None
    session: str | None = None
    companion: str | None = None
    speaker: str | None = None
    kind: str = Message.Kind.UTTERANCE
    metadata: dict[str, Any] | None = None
    off_record: bool = False
    withheld: bool = False
    fiction: bool = False
    # False for a line whose memories arrive with it.
    learn: bool = True


@dataclass(frozen=True)
class Stored:
    ids: list[str]
    new: list[Message]
    new_conversation: bool = False


def check_lines(lines: Sequence[Line], cast: Sequence[Companion]) -> None:
    if len(lines) > MAX_LINES:
        raise Invalid("messages", _("Send at most %(most)s messages a request.") % {"most": MAX_LINES})
    slugs = {companion.slug for companion in cast}
    for position, line in enumerate(lines):
        field = f"messages.{position}"
        check_text(f"{field}.text", line.text, limit=MAX_TEXT)
        check_text(f"{field}.speaker", line.speaker or "", limit=100, required=False)
        check_metadata(f"{field}.metadata", line.metadata)
        if line.id is not None:
            check_id(f"{field}.id", line.id)
        if line.session:
            check_id(f"{field}.session", line.session)
        if line.at:
            check_time(f"{field}.at", line.at)
        if line.companion is not None and line.companion not in slugs:
            raise Invalid(f"{field}.companion", _("That companion is not in this conversation."))


def store_lines(
    person: Person,
    *,
    conversation: str,
    cast: Sequence[Companion],
    lines: Sequence[Line],
    received_at: datetime | None = None,
    imported: bool = False,
    title: str = "",
    fiction: bool = False,
) -> Stored:
    """Stores the lines whose ids are neither there nor deleted, with their pending work. Under the person's lock.

    `fiction` marks the conversation as a story, from these lines on.
    """
    check_lines(lines, cast)
    thread = select_one(
        Conversation, "person_id = %s AND client_id = %s", person.pk, check_id("conversation", conversation)
    )
    if thread and thread.cast_key != cast_key(cast):
        raise Invalid("companions", _("A conversation's cast never changes. Start another conversation."))

    ids = [line.id or uuid.uuid4().hex for line in lines]
    fresh = new_lines(person, conversation, ids, lines)
    if not fresh:
        return Stored(ids, [])

    now = timezone.now()
    # A microsecond apart, so that lines with no time of their own keep their order.
    times = [line.at or now + timedelta(microseconds=n) for n, line in enumerate(fresh.values())]
    if thread:
        fresh = with_copies_withheld(thread, fresh)
    if not person.memory_enabled:
        fresh = {key: replace(line, off_record=True) for key, line in fresh.items()}
    off_record = any(line.off_record for line in fresh.values())
    if off_record or (thread and thread.has_off_record):
        fresh = _repeats_off_record(thread, fresh)
    new_conversation = thread is None
    if thread is None:
        thread = open_conversation(person, conversation, cast, title=title, last_at=max(times))
    now_is = {
        "last_at": max(thread.last_at, *times),
        "fiction": thread.fiction or fiction,
        "has_off_record": thread.has_off_record or off_record,
    }
    if any(value != getattr(thread, name) for name, value in now_is.items()):
        changes = ", ".join(f"{name} = %s" for name in now_is)
        update(Conversation, f"{changes} WHERE id = %s", *now_is.values(), thread.pk)
    sessions = assign_sessions(
        thread, [(at, line.session or "") for at, line in zip(times, fresh.values(), strict=True)]
    )

    speakers: dict[str | None, int] = {companion.slug: companion.pk for companion in cast}
    if len(cast) == 1:
        speakers[None] = cast[0].pk
    story = thread.fiction or fiction or any(companion.fiction for companion in cast)
    listening = not cast[0].is_psychologist and not story
    first_number = raise_counter(person, "last_number", len(fresh)) - len(fresh) + 1
    messages = [
        Message(
            person_id=person.pk,
            conversation_id=thread.pk,
            session_id=sessions[n].pk,
            number=first_number + n,
            client_id=client_id,
            role=line.role,
            kind=line.kind,
            companion_id=speakers.get(line.companion) if line.role == Message.Role.COMPANION else None,
            speaker=line.speaker or "",
            text=line.text,
            metadata=line.metadata,
            at=times[n],
            received_at=received_at or now,
            imported=imported,
            fiction=story or line.fiction or bool(sessions[n].fiction),
            off_record=line.off_record,
            withheld=line.withheld,
            to_learn=listening and _is_evidence(line),
        )
        for n, (client_id, line) in enumerate(fresh.items())
    ]
    return Stored(ids, Message.objects.bulk_create(messages), new_conversation)


def _repeats_off_record(thread: Conversation | None, fresh: dict[str, Line]) -> dict[str, Line]:
    unchecked = any(line.role == Message.Role.COMPANION and not line.off_record for line in fresh.values())
    words, marked = OffRecordWords(thread.pk if thread and unchecked else None), dict(fresh)
    for key, line in fresh.items() if unchecked else ():
        if line.role == Message.Role.USER:
            words.hear(line.text, off_record=line.off_record)
        elif words.are_in(line.text):
            marked[key] = replace(line, off_record=True)
    return marked


def _is_evidence(line: Line) -> bool:
    own_words = line.role == Message.Role.USER and line.kind == Message.Kind.UTTERANCE
    return own_words and line.learn and not line.off_record and not line.withheld


def mark_changes(lines: Sequence[Message]) -> None:
    """So that they are found again for an older memory that arrives later. Under the lock."""
    if lines:
        Message.objects.filter(Among("pk", [line.pk for line in lines])).update(tells_a_change=True)


def open_conversation(
    person: Person, client_id: str, cast: Sequence[Companion], *, title: str = "", last_at: datetime | None = None
) -> Conversation:
    conversation = person.conversations.create(
        client_id=client_id, cast_key=cast_key(cast), title=title[:255], last_at=last_at or timezone.now()
    )
    Seat = Conversation.cast.through
    Seat.objects.bulk_create([Seat(conversation=conversation, companion=companion) for companion in cast])
    return conversation


def find_conversation(person: Person, client_id: str) -> Conversation:
    if conversation := person.conversations.filter(client_id=check_id("conversation", client_id)).first():
        return conversation
    raise NotFound(_("No such conversation."))


def find_message(person: Person, client_id: str) -> Message:
    if message := person.messages.filter(client_id=check_id("message", client_id)).first():
        return message
    raise NotFound(_("No such message."))
