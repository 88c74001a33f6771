"""Honours what the person asks in chat. Nothing here destroys anything, since a request may be misread."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from django.conf import settings
from django.db.models import QuerySet

from companions.accounts.models import Person
from companions.conversations.models import Conversation, Message, Session
from companions.conversations.off_record import repeating_replies
from companions.language.encoder import get_encoder
from companions.language.facts import Verdict, judge
from companions.language.facts.comparison import covers
from companions.language.facts.extraction import Reading
from companions.language.facts.relations import OFF_LIMITS
from companions.language.facts.requests import Request
from companions.language.facts.subjects import about_subject
from companions.language.terms import stems
from companions.memories.models import ChatRequest, Memory, Observation
from companions.memories.notebook import Entry, change_memories, fact_of, notebook_of
from companions.memories.planning import Statement
from memory_admin.erasure.lines import change_lines
from memory_admin.erasure.memories import withdraw_from_collective

Kind = ChatRequest.Kind
NOT_LEARNT = (Kind.SKIP, Kind.FORGET)
# "That" is the latest of the person's last few lines that taught anything.
LOOK_BACK = 3


class RequestKeeper:
    """For one batch of a person's lines, in order."""

    def __init__(self, person: Person) -> None:
        self._person = person
        self._awaited: dict[int, str] = {}

    def concern(self, line: Message, reading: Reading) -> bool:
        awaited = self._awaited.setdefault(line.session_id, line.session.awaited_request)
        return bool(awaited or reading.requests)

    def prepare(
        self, line: Message, reading: Reading, statements: Sequence[Statement]
    ) -> tuple[list[Statement], Callable[[list[Memory]], None]]:
        """Outside the lock. Gives what is to be learnt from the line, and the write that follows it."""
        person, asked = self._person, {request.kind: request for request in reading.requests}
        if awaited := self._awaited[line.session_id]:
            asked.setdefault(awaited, Request(awaited))
        for kind in line.requests.filter(withdrawn=True).values_list("kind", flat=True):
            asked.pop(kind, None)
        claims = [one for one in statements if one.fact.sure and one.fact.frame.main.attribute != OFF_LIMITS]
        entries = [
            entry for entry in notebook_of(person).entries if entry.current and not (entry.note or entry.is_off_limits)
        ]
        targets = {
            kind: _targets(request, line, statements, entries) if kind != awaited else []
            for kind, request in asked.items()
        }
        earlier = _line_before(line, asked) if not claims and not awaited else None
        # With nothing to be about yet, it is about what they say next.
        waiting = (kind for kind in (Kind.SKIP, Kind.SECRET) if kind in asked and kind != awaited)
        waiting = (kind for kind in waiting if not claims and not _is_about_its_own_line(asked[kind]))
        self._awaited[line.session_id] = next(
            (kind for kind in waiting if asked[kind].about_next or kind == Kind.SECRET or not earlier), ""
        )
        unlearnt = any(kind in asked for kind in NOT_LEARNT)
        wanted = [
            replace(one, private=Kind.SECRET in asked)
            for one in statements
            if not unlearnt or one.fact.frame.main.attribute == OFF_LIMITS
        ]

        was_private = {entry.pk for entry in entries if entry.private}

        def honour(learnt: list[Memory]) -> None:
            Session.objects.filter(pk=line.session_id).update(awaited_request=self._awaited[line.session_id])
            for kind, about in targets.items():
                _honour(
                    person,
                    line,
                    kind,
                    [entry.pk for entry in about],
                    [one for one in learnt if kind != Kind.SECRET or one.pk not in was_private],
                )
            if unlearnt:
                for one in filter(None, (earlier, line)):
                    _take_off_record(person, one)

        return wanted, honour


def _targets(request: Request, line: Message, statements: Sequence[Statement], entries: list[Entry]) -> list[Entry]:
    """The known memories that the request is about."""
    facts, has_claims = [entry.fact for entry in entries], any(one.fact.sure for one in statements)
    if request.kind == "wrong":
        return [] if has_claims else _just_told(line, entries)
    if request.kind == Kind.FORGET:
        found = about_subject(request.subject, facts) if request.subject else set()
        for said in (one.fact for one in statements):
            verdicts = judge(said, facts, get_encoder(settings.ENCODER))
            found |= {n for n, fact in enumerate(facts) if verdicts[n] is Verdict.SAME or covers(fact, said)}
        if found or has_claims or request.subject:
            return [entries[n] for n in sorted(found)]
    if has_claims or not _looks_back(request):
        return []
    for earlier in _own_lines_before(line).values_list("pk", flat=True)[
        : 1 if request.kind == Kind.SKIP else LOOK_BACK
    ]:
        if taught := [entry for entry in entries if earlier in entry.sources]:
            # What was known before is not what they ask to have left out.
            return [entry for entry in taught if request.kind != Kind.SKIP or set(entry.sources) == {earlier}]
    return []


def _is_about_its_own_line(request: Request) -> bool:
    """ "Don't save this, but I can't stand my boss" is, though it holds no claim."""
    return len(stems(request.rest)) > 1 and not request.about_next and request.kind != Kind.FORGET


def _looks_back(request: Request) -> bool:
    can = request.kind in (*NOT_LEARNT, Kind.SECRET, Kind.AVOID) and not request.subject
    return can and not request.about_next and not _is_about_its_own_line(request)


def _own_lines_before(line: Message) -> QuerySet[Message]:
    return line.session.messages.filter(role=Message.Role.USER, number__lt=line.number).order_by("-number")


def _line_before(line: Message, asked: dict[str, Request]) -> Message | None:
    """The "that" of "don't remember that", which is not to be recalled even if it taught nothing."""
    wanted = Kind.SKIP in asked and _looks_back(asked[Kind.SKIP])
    return _own_lines_before(line).first() if wanted else None


def _just_told(line: Message, entries: Sequence[Entry]) -> list[Entry]:
    """The memory whose value the companion's last line holds. Of two, either may be the wrong one, so both stay."""
    before = line.conversation.messages.filter(number__lt=line.number).order_by("-number").first()
    said = set(stems(before.text)) if before and before.role == Message.Role.COMPANION else set()
    values = ((entry, stems(entry.fact.frame.main.words)) for entry in entries)
    told = [entry for entry, value in values if value and said.issuperset(value)]
    # "Sorry, Irene" is no claim about a name.
    told = [entry for entry in told if not _is_own_name(entry)] or told
    return told if len(told) == 1 else []


def _is_own_name(entry: Entry) -> bool:
    return entry.fact.frame.main.attribute in ("name", "nickname")


def _honour(person: Person, line: Message, kind: str, known: list[int], learnt: Sequence[Memory]) -> None:
    at = line.said_at
    if kind == Kind.SECRET:
        known = list(person.memories.filter(pk__in=known, private=False).values_list("pk", flat=True))
        change_memories(person, known, private=True, to_review=True)
    elif known:
        # An old line that arrives late asks nothing about what was said since.
        known = list(person.memories.filter(pk__in=known, said_at__lte=at).values_list("pk", flat=True))
        reason, ended_by = (Memory.Reason.ENDED, line) if kind == "wrong" else (Memory.Reason.FORGOTTEN, None)
        replaced = {"status": Memory.Status.REPLACED, "reason": reason, "ended_by": ended_by, "contradicted_at": at}
        change_memories(person, known, **replaced, to_review=True)
        Observation.objects.filter(memory__in=known).update(superseded=True)
    if kind in Kind.values:
        withdraw_from_collective(person, known)
        subjects = {memory.pk for memory in learnt if fact_of(memory).frame.main.attribute == OFF_LIMITS}
        own = subjects if kind == Kind.AVOID else {memory.pk for memory in learnt} - subjects
        request, _ = ChatRequest.objects.get_or_create(person=person, message=line, kind=kind)
        request.memories.add(*known, *own)


def _take_off_record(person: Person, line: Message) -> None:
    """The line holds the words that are not to be told, and so may the replies to it."""
    change_lines(person, [line.pk], off_record=True)
    Conversation.objects.filter(pk=line.conversation_id).update(has_off_record=True)
    change_lines(person, repeating_replies(line), off_record=True)
