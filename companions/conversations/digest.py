"""Keeps topics and summaries in step with the log."""

from collections.abc import Sequence

from companions.accounts.locking import unchanged
from companions.accounts.models import Person
from companions.conversations.models import Message, Session, Summary, Topic
from companions.conversations.summary import latest_lines, pick_sentences
from companions.conversations.topics import LOOK_BACK, find_topics

SESSIONS = 16
LINES = 500


def digest(person: Person) -> bool:
    """A worker's step: the latest few sessions that changed."""
    sessions = list(person.sessions.filter(to_digest=True).order_by("-ended_at")[:SESSIONS])
    if not sessions:
        return False
    found = [(session, *_new_topics(session)) for session in sessions]
    summaries = [
        Summary(
            conversation_id=conversation, person=person, picks=pick_sentences(latest_lines(conversation)), to_write=True
        )
        for conversation in {session.conversation_id for session in sessions}
    ]
    with unchanged(person):
        for session, topics, reached in found:
            if not session.digested:
                Topic.objects.filter(message__session=session, pinned=False, done=False).delete()
            Topic.objects.bulk_create(topics, ignore_conflicts=True)
            more = session.messages.filter(number__gt=reached).exists()
            Session.objects.filter(pk=session.pk).update(digested=reached, to_digest=more)
        Summary.objects.bulk_create(
            summaries, update_conflicts=True, unique_fields=["conversation"], update_fields=["picks", "to_write"]
        )
    return True


def _new_topics(session: Session) -> tuple[list[Topic], int]:
    lines = list(session.messages.filter(number__gt=session.digested).order_by("number")[:LINES])
    before: list[Message] = []
    has_topic = False
    if session.digested:
        earlier = session.messages.filter(number__lte=session.digested, withheld=False)
        before = list(earlier.order_by("-number")[:LOOK_BACK])[::-1]
        has_topic = earlier.filter(topic__isnull=False).exists()
    topics = find_topics([line for line in lines if not line.withheld], before=before, has_topic=has_topic)
    return topics, lines[-1].number if lines else session.digested


def forget_lines(line_ids: Sequence[int]) -> None:
    """Takes lines out of topics and summaries now, and has the rest rebuilt. Under the lock, before deletion."""
    lines = Message.objects.filter(pk__in=line_ids)
    Topic.objects.filter(message__in=lines).delete()
    Session.objects.filter(pk__in=lines.values("session")).update(digested=0, to_digest=True)
    gone = set(line_ids)
    for summary in Summary.objects.filter(conversation__in=lines.values("conversation")):
        summary.picks = [pick for pick in summary.picks if pick["line"] not in gone]
        summary.prose, summary.prose_lines = "", []
        summary.save()
