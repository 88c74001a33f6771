"""Keeps topics and summaries in step with the log."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from companions.accounts.caching import PersonCache
from companions.accounts.locking import unchanged
from companions.accounts.models import Person
from companions.batches import Among, in_batches, insert_rows
from companions.conversations.models import Message, Session, Summary, Topic
from companions.conversations.summary import WINDOW, pick_sentences, window
from companions.conversations.topics import LOOK_BACK, Gist, find_topics, stemmed_sentences
from companions.lookups import Prepared, insert, update

SESSIONS = 16
LINES = 500

_SENTENCE_BYTES = 1200
_Sentences = dict[int, dict[str, frozenset[str]]]
# The sentences of the latest summary's lines, with their epoch: the next turn's summary maps nearly the same ones.
_last_read: PersonCache[tuple[int, _Sentences]] = PersonCache(share=0.025)


def digest(person: Person) -> bool:
    """A worker's step: the latest few sessions that changed."""
    sessions = _changed_sessions(person.pk)
    if not sessions:
        return False
    epoch, known = _last_read.get(person.pk) or (person.epoch, {})
    known = dict(known) if epoch == person.epoch else {}

    def gists(lines: Sequence[Message]) -> list[Gist]:
        known.update({line.pk: stemmed_sentences(line) for line in lines if line.pk not in known})
        return [Gist(line, known[line.pk]) for line in lines]

    topics: list[Topic] = []
    reached: dict[int, int] = {}
    windows: dict[int, list[Gist]] = {}
    for session in sessions:
        lines = _lines_for(person.pk, session.conversation_id, session.pk, session.digested)
        own = [line for line in lines if line.session_id == session.pk]
        new = [line for line in own if line.number > session.digested][:LINES]
        before = _told([line for line in own if line.number <= session.digested])[-LOOK_BACK:]
        topics += find_topics(gists(_told(new)), before=gists(before), has_topic=session.has_topic)
        reached[session.pk] = new[-1].number if new else session.digested
        windows[session.conversation_id] = gists(sorted(_told(lines), key=lambda line: line.at)[-WINDOW:])
    summaries = [
        Summary(conversation_id=conversation, person_id=person.pk, picks=pick_sentences(latest), to_write=True)
        for conversation, latest in windows.items()
    ]
    with unchanged(person):
        _store(topics, summaries, reached, anew=[session.pk for session in sessions if not session.digested])
        kept = {gist.line.pk: gist.sentences for gist in windows[sessions[0].conversation_id]}
        _last_read.put(person.pk, (person.epoch, kept), _SENTENCE_BYTES * sum(map(len, kept.values())))
    return True


def _told(lines: Sequence[Message]) -> list[Message]:
    return [line for line in lines if not line.withheld]


@Prepared
def _changed_sessions(person: int) -> QuerySet[Any]:
    topics = Topic.objects.filter(message__session=OuterRef("pk"), message__number__lte=OuterRef("digested"))
    changed = Session.objects.filter(person=person, to_digest=True)
    return changed.annotate(has_topic=Exists(topics)).order_by("-ended_at")[:SESSIONS]


@Prepared
def _lines_for(person: int, conversation: int, session: int, digested: int) -> QuerySet[Message]:
    """In order of arrival: a session's new lines, the few before them, and its conversation's window."""
    own = Message.objects.filter(session=session)
    new = own.filter(number__gt=digested).order_by("number")[:LINES]
    before = own.filter(person=person, number__lte=digested, withheld=False).order_by("-number")[:LOOK_BACK]
    keys = [Message.objects.filter(pk__in=part).values("pk") for part in (new, before, window(conversation))]
    return Message.objects.filter(pk__in=keys[0].union(*keys[1:], all=True)).order_by("number")


def _store(topics: list[Topic], summaries: list[Summary], reached: dict[int, int], *, anew: list[int]) -> None:
    if anew:
        Topic.objects.filter(message__session__in=anew, pinned=False, done=False).delete()
    for some in in_batches(topics, LINES):
        insert(some, "ON CONFLICT DO NOTHING")
    more = f"EXISTS (SELECT 1 FROM {Message._meta.db_table} WHERE session_id = %s AND number > %s)"
    for session, number in reached.items():
        update(Session, f"digested = %s, to_digest = {more} WHERE id = %s", number, session, number, session)
    insert(summaries, "ON CONFLICT (conversation_id) DO UPDATE SET picks = excluded.picks, to_write = TRUE")


def forget_lines(line_ids: Sequence[int]) -> None:
    """Takes lines out of topics and summaries now, and has the rest rebuilt. Under the lock, before deletion."""
    lines = Message.objects.filter(Among("pk", line_ids))
    Topic.objects.filter(message__in=lines).delete()
    Session.objects.filter(pk__in=lines.values("session")).update(digested=0, to_digest=True)
    gone = set(line_ids)
    stored = Summary.objects.filter(conversation__in=lines.values("conversation"))
    summaries = list(stored)
    for summary in summaries:
        summary.picks = [pick for pick in summary.picks if pick["line"] not in gone]
        summary.prose, summary.prose_lines = "", []
    # Two queries, however many conversations there are.
    stored.delete()
    insert_rows(summaries)
