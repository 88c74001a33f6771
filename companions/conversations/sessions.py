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
    beginning: list[tuple[Session, datetime]] = []
    # In time order, or a shuffled batch could split one sitting in two.
    for position in sorted(range(len(lines)), key=times.__getitem__):
        at, label = lines[position]
        session = next((one for one in reversed(known) if _takes(one, at, label)), None)
        is_new = session is None
        if session is None:
            session = Session(
                person_id=conversation.person_id, conversation=conversation, client_id=label, started_at=at, ended_at=at
            )
            known.append(session)
        if label and (is_new or at > session.ended_at + GAP):
            beginning.append((session, at))
        session.started_at, session.ended_at = min(session.started_at, at), max(session.ended_at, at)
        assigned[position] = session

    touched = list({session.uid: session for session in assigned.values()}.values())
    _join_sittings_elsewhere(conversation, beginning)
    for session in touched:
        if session.pk:
            session.to_digest = True
            span = "started_at = %s, ended_at = %s, to_digest = TRUE WHERE id = %s"
            update(Session, span, session.started_at, session.ended_at, session.pk)
    Session.objects.bulk_create([session for session in touched if not session.pk])
    return [assigned[position] for position in range(len(lines))]


def _join_sittings_elsewhere(conversation: Conversation, beginning: Sequence[tuple[Session, datetime]]) -> None:
    """One turn that a client relays to two agents under one session value was said once, and is one sitting.

    `beginning` are the sessions that are new or go on after a pause, each with the time at which they do.
    """
    if not beginning:
        return
    names = {session.client_id for session, _ in beginning}
    others = Session.objects.filter(person=conversation.person_id, client_id__in=names)
    for other in others.exclude(conversation=conversation):
        for session, at in beginning:
            near = other.started_at - GAP <= session.ended_at and at <= other.ended_at + GAP
            if near and session.client_id == other.client_id and session.uid != other.uid:
                session.uid = other.uid
                if session.pk:
                    session.save(update_fields=["uid"])


def _takes(session: Session, at: datetime, label: str) -> bool:
    return session.client_id == label if label else session.started_at - GAP <= at <= session.ended_at + GAP
