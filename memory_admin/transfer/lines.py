"""Stores the lines of an import in the log, and counts what became of them. Under the person's lock."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from companions.accounts.models import Person
from companions.accounts.validation import EARLIEST
from companions.conversations import log
from companions.conversations.cast import cast_key
from companions.conversations.models import Companion, Message
from companions.conversations.readers.items import Line, Thread
from companions.conversations.resending import recognise
from companions.memories.tombstones import DeletedFacts
from memory_admin.transfer.models import Import

# A wrong time zone puts a line some hours ahead. Further on, it would outrank everything said until then.
FUTURE = timedelta(days=1)


def store_read_lines(person: Person, job: Import, companion: Companion, lines: Sequence[Line]) -> None:
    by_thread: defaultdict[str, list[Line]] = defaultdict(list)
    unseen = unseen_ids(person, job, [line.id for line in lines])
    for line in lines:
        if line.id in unseen:
            by_thread[line.thread.id].append(line)
    deleted_facts = DeletedFacts(person)
    for thread_lines in by_thread.values():
        logged = [
            log.Line(
                role=line.role,
                text=line.text,
                id=line.id,
                at=_time(job, line),
                speaker=line.speaker,
                kind=line.kind,
                off_record=line.off_record,
            )
            for line in thread_lines
        ]
        story = _is_story(person, job, thread_lines[0].thread, companion)
        new = store_in_thread(person, job, thread_lines[0].thread, [companion], logged, deleted_facts, fiction=story)
        attached = {line.id for line in thread_lines if line.attachment}
        attachments = sum(message.client_id in attached for message in new)
        job.count("attachments", attachments)
        job.count("messages", len(new) - attachments)
        job.notice("off_record", sum(message.off_record for message in new))
        if companion.is_psychologist or companion.fiction or story:
            job.notice("psychologist" if companion.is_psychologist else "story", len(new))


def _is_story(person: Person, job: Import, thread: Thread, companion: Companion) -> bool:
    """What the person said of the file or, earlier, of this conversation counts for more than how it looks."""
    chosen = job.options.get("fiction")
    if chosen or not thread.role_play:
        return bool(chosen)
    known = person.conversations.filter(client_id=conversation_id(person, thread.id, [companion])).first()
    return known.fiction if known else chosen is None


def unseen_ids(person: Person, job: Import, ids: Sequence[str]) -> set[str]:
    """The ids that are neither in the log nor deleted. The others are counted as skipped."""
    known = recognise(person, ids)
    unseen = {line_id for line_id in ids if line_id not in known}
    job.skip("deleted", len(known.deleted))
    job.skip("duplicate", len(ids) - len(unseen) - len(known.deleted))
    return unseen


def store_in_thread(
    person: Person,
    job: Import,
    thread: Thread,
    cast: Sequence[Companion],
    lines: Sequence[log.Line],
    deleted_facts: DeletedFacts,
    *,
    fiction: bool = False,
) -> list[Message]:
    stored = log.store_lines(
        person,
        conversation=conversation_id(person, thread.id, cast),
        cast=cast,
        # Every line counts as received with the file, so a memory deleted since then withholds it.
        lines=deleted_facts.screened(lines, job.created_at),
        received_at=job.created_at,
        imported=True,
        title=thread.title,
        fiction=fiction,
    )
    job.count("conversations", stored.new_conversation)
    return stored.new


def conversation_id(person: Person, wanted: str, cast: Sequence[Companion]) -> str:
    """A cast never changes, so lines for another one go on in a conversation of their own."""
    taken = person.conversations.filter(client_id=wanted).exclude(cast_key=cast_key(cast)).exists()
    return f"{wanted[:120]}~{cast_key(cast)}"[:255] if taken else wanted


def plausible_time(job: Import, at: datetime | None) -> datetime:
    if at is None or at > job.created_at + FUTURE:
        job.notice("undated" if at is None else "future_date")
        return job.created_at
    return max(at, EARLIEST)


def _time(job: Import, line: Line) -> datetime:
    return job.created_at if line.kind == "document" and line.at is None else plausible_time(job, line.at)
