"""Restores lines, in their sessions, and the marks on topics."""

from collections.abc import Sequence
from itertools import groupby

from companions.conversations import log
from companions.conversations.models import Companion, Conversation, Session, Topic
from companions.conversations.readers.items import Thread
from companions.memories.tombstones import DeletedFacts
from memory_admin.transfer.lines import conversation_id, store_in_thread, unseen_ids
from memory_admin.transfer.restoring import rows
from memory_admin.transfer.restoring.account import Account


def restore_messages(account: Account, messages: Sequence[rows.Message]) -> None:
    person, job = account.person, account.job
    ids = [message.id for message in messages]
    if person.messages.filter(client_id__in=ids, number__lte=account.carried["last_line"]).exists():
        account.met_before()
    unseen, deleted = unseen_ids(person, job, ids), DeletedFacts(person)
    # Runs and not whole conversations, because associations follow the order in which lines arrived.
    for _, run in groupby((one for one in messages if one.id in unseen), key=lambda one: one.thread.id):
        _restore_run(account, list(run), deleted)


def _restore_run(account: Account, run: list[rows.Message], deleted: DeletedFacts) -> None:
    person, job, thread = account.person, account.job, run[0].thread
    if len(run[0].cast) > 1 and any(row.kind == Companion.Kind.PSYCHOLOGIST for row in run[0].cast):
        job.skip("malformed", len(run))
        return
    cast = {row.id: companion for row in run[0].cast if (companion := account.companion(row))}
    if len(cast) < len(set(thread.companions)):
        job.skip("no_companion", len(run))
        return
    members = list(set(cast.values()))
    sessions = Session.objects.filter(
        conversation__person=person, conversation__client_id=conversation_id(person, thread.id, members)
    )
    # A session is never recomputed, so for as long as this takes, one that had no name goes by its id.
    uids = {message.session_name or str(message.session): message.session for message in run}
    unnamed = [name for name, uid in uids.items() if name == str(uid)]
    for session in sessions.filter(uid__in=unnamed, client_id=""):
        sessions.filter(pk=session.pk).update(client_id=str(session.uid))
    known = set(sessions.filter(client_id__in=uids).values_list("client_id", flat=True))

    lines = [
        log.Line(
            **message.model_dump(include={"role", "text", "id", "at", "speaker", "kind", "off_record", "withheld"}),
            session=message.session_name or str(message.session),
            companion=cast[message.companion].slug if message.companion in cast else None,
            metadata=message.metadata,
            fiction=message.fiction,
            learn=message.to_learn,
        )
        for message in run
    ]
    conversations_before = job.counts.get("conversations", 0)
    new = store_in_thread(person, job, Thread(thread.id, thread.title), members, lines, deleted)
    job.count("messages", len(new))
    telling = {message.id for message in run if message.tells_a_change}
    log.mark_changes([line for line in new if line.client_id in telling])
    if not person.memory_enabled:
        job.notice("off_record", len(new))
    if job.counts.get("conversations", 0) > conversations_before:
        Conversation.objects.filter(pk=new[0].conversation_id).update(
            created_at=thread.created_at, fiction=thread.fiction
        )
    for name in uids.keys() - known:
        sessions.filter(client_id=name).update(uid=uids[name])
    in_role = {message.session for message in run if message.fiction and not thread.fiction}
    sessions.filter(uid__in=in_role).update(fiction=True)
    if called_real := {message.session for message in run if message.session_fiction is False} - in_role:
        sessions.filter(uid__in=called_real, fiction=None).update(fiction=False)
    sessions.filter(client_id__in=unnamed).update(client_id="")


def restore_empty(account: Account, threads: Sequence[rows.EmptyConversation]) -> None:
    """Deleting one leaves no mark, so they are restored the first time only."""
    person, job = account.person, account.job
    for thread in threads if account.first_time else ():
        if person.conversations.filter(client_id=thread.id).exists():
            continue
        cast = [companion for row in thread.cast if (companion := account.companion(row))]
        if len(cast) < len(thread.cast):
            job.skip("no_companion")
        elif len(cast) > 1 and any(companion.is_psychologist for companion in cast):
            job.skip("malformed")
        else:
            made = log.open_conversation(person, thread.id, list(set(cast)), title=thread.title, last_at=thread.last_at)
            Conversation.objects.filter(pk=made.pk).update(created_at=thread.created_at, fiction=thread.fiction)
            job.count("conversations")


def restore_topics(account: Account, topics: Sequence[rows.Topic]) -> None:
    by_line = {topic.message: topic for topic in topics}
    for line in account.person.messages.filter(client_id__in=by_line, withheld=False):
        row = by_line[line.client_id]
        if account.is_new_line(line.number):
            Topic.objects.update_or_create(
                message=line,
                defaults={
                    "person_id": line.person_id,
                    "conversation_id": line.conversation_id,
                    "at": line.at,
                    "off_record": line.off_record,
                    **row.model_dump(include={"phrase", "pinned", "done"}),
                },
            )
