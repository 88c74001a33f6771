"""Assigns arriving lines to sittings. An assignment is never recomputed."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from companions.conversations.models import Conversation, Session
from companions.lookups import placeholders, select, update

GAP = timedelta(minutes=30)


def assign_sessions(conversation: Conversation, lines: Sequence[tuple[datetime, str]]) -> list[Session]:
    """The saved session of each (time, client's session id or ""). Under the person's lock."""
    times = [at for at, _ in lines]
    labels = {label for _, label in lines if label}
    near = f"conversation_id = %s AND (ended_at >= %s AND started_at <= %s OR client_id IN {placeholders(labels)})"
    known = select(Session, f"{near} ORDER BY id", conversation.pk, min(times) - GAP, max(times) + GAP, *labels)
    assigned: dict[int, Session] = {}
    # In time order, or a shuffled batch could split one sitting in two.
    for position in sorted(range(len(lines)), key=times.__getitem__):
        at, label = lines[position]
        session = next((one for one in reversed(known) if _takes(one, at, label)), None)
        if session is None:
            session = Session(
                person_id=conversation.person_id, conversation=conversation, client_id=label, started_at=at, ended_at=at
            )
            known.append(session)
        session.started_at, session.ended_at = min(session.started_at, at), max(session.ended_at, at)
        assigned[position] = session

    touched = {session.uid: session for session in assigned.values()}.values()
    for session in touched:
        if session.pk:
            session.to_digest = True
            span = "started_at = %s, ended_at = %s, to_digest = TRUE WHERE id = %s"
            update(Session, span, session.started_at, session.ended_at, session.pk)
    new = [session for session in touched if not session.pk]
    _join_sittings_elsewhere(conversation, [session for session in new if session.client_id])
    Session.objects.bulk_create(new)
    return [assigned[position] for position in range(len(lines))]


def _join_sittings_elsewhere(conversation: Conversation, new: Sequence[Session]) -> None:
    """One turn that a client relays to two agents under one session value was said once, and is one sitting."""
    names = {session.client_id for session in new}
    for other in Session.objects.filter(person=conversation.person_id, client_id__in=names) if names else ():
        for session in new:
            near = other.started_at - GAP <= session.ended_at and session.started_at <= other.ended_at + GAP
            if near and session.client_id == other.client_id:
                session.uid = other.uid


def _takes(session: Session, at: datetime, label: str) -> bool:
    return session.client_id == label if label else session.started_at - GAP <= at <= session.ended_at + GAP
