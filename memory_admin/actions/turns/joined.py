"""Takes apart what a front end has joined into one message: several turns, its own notes, or the whole chat."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from django.db.models import F

from companions.accounts.models import Person
from memory_admin.actions.turns.history import digest_of, keyed_digest, turns_with
from memory_admin.actions.turns.messages import without_quoted_reasoning
from memory_admin.actions.turns.models import Doubt, Turn
from memory_admin.actions.turns.spoken import NEW_CHAT, Spoken

BREAK = "\n\n"
# Every run of paragraphs is looked up, so only the latest few messages are taken apart, and not the largest.
MOST_MESSAGES, MOST_PARAGRAPHS, MOST_CHARACTERS = 20, 24, 20_000
# The turns whose notes are looked for in later messages.
NOTES_FROM = 20
_NAME = re.compile(r"(\w[^\s:]{0,30}(?: [^\s:]{1,30}){0,3}): (?=\S)")
_IN_BRACKETS = re.compile(r"\[[^\[\]]*\]")


def paragraphs_of(text: str) -> list[str]:
    return [paragraph for paragraph in text.split(BREAK) if paragraph.strip()]


def note_digest(person: Person, paragraph: str) -> str:
    return keyed_digest(person, "note", paragraph)


def turns_in_transcript(person: Person, message: Spoken, *, expected: bool) -> list[Spoken] | None:
    """For a whole chat sent as `Name: text` paragraphs. None if the message is not like that.

    Which name is the person's shows only once a reply of ours is in it. Unless a transcript is `expected` from this
    client, the message may also be a text that they pasted.
    """
    start = max((match.end() for match in NEW_CHAT.finditer(message.text)), default=0)
    paragraphs = paragraphs_of(without_quoted_reasoning(message.text[start:]))
    names = {n: match[1] for n, paragraph in enumerate(paragraphs) if (match := _NAME.match(paragraph))}
    if not names or (list(names) == [0] and not expected):
        return None

    def said(first: int, last: int, *, by_person: bool) -> Spoken:
        text = BREAK.join(paragraphs[first:last]).removeprefix(f"{names[first]}: ")
        return Spoken(message.place, by_person, text, joined=True)

    replies = {
        digest_of(person, said(first, last, by_person=False)): first
        for first in list(names)[-MOST_MESSAGES:]
        for last in range(first + 1, min(first + MOST_PARAGRAPHS, len(paragraphs)) + 1)
        if len(BREAK.join(paragraphs[first:last])) <= MOST_CHARACTERS
    }
    ours = {replies[turn.digest] for turn in turns_with(person, replies).exclude(parent=None)}
    companions, latest = {names[n] for n in ours}, max(ours, default=0)
    before = [name for n, name in names.items() if n < latest and name not in companions]
    if not before:
        last = said(max(names), len(paragraphs), by_person=True) if expected else message
        return [replace(last, doubt=Doubt.Cause.ONE_MESSAGE)]
    own = next((name for n, name in names.items() if n > latest and name in before), before[-1])
    starts = [n for n, name in names.items() if name == own or name in companions]
    ends = [*starts[1:], len(paragraphs)]
    return [said(first, last, by_person=names[first] == own) for first, last in zip(starts, ends, strict=True)]


def separated(person: Person, spoken: Sequence[Spoken], *, joins_notes: bool) -> list[Spoken]:
    """Each known turn on its own. Where the front end `joins_notes`, they are left out, or put the rest in doubt."""
    if not (joins_notes or any(BREAK in one.text for one in spoken)):
        return list(spoken)
    digests = [digest_of(person, one) for one in spoken]
    known = set(turns_with(person, digests).values_list("digest", flat=True))
    last = max((n for n, one in enumerate(spoken) if one.by_person), default=-1)
    notes = _notes_of(person) if joins_notes else set()
    unknown = [n for n, digest in enumerate(digests) if n == last or digest not in known]
    paragraphs = {n: paragraphs_of(spoken[n].text) for n in unknown}
    for n in unknown if joins_notes else ():
        paragraphs[n] = [one for one in paragraphs[n] if not _is_note(person, one, notes) or not spoken[n].by_person]
    runs = {n: dict(_runs(person, spoken[n], paragraphs[n])) for n in unknown[-MOST_MESSAGES:]}
    turns: dict[str, list[Turn]] = defaultdict(list)
    if wanted := [digest for some in runs.values() for digest in some.values()]:
        for turn in turns_with(person, wanted).annotate(digest_of_parent=F("parent__digest")):
            turns[turn.digest].append(turn)

    pieces: list[Spoken] = []
    for n, one in enumerate(spoken):
        if n not in paragraphs:
            pieces.append(_in_doubt_if_joined(one) if joins_notes else one)
            continue
        found = {run: turns[digest] for run, digest in runs.get(n, {}).items() if turns[digest]}
        before = digest_of(person, pieces[-1]) if pieces else ""
        pieces += _pieces(one, paragraphs[n], found, after=before if n == last else None, joins_notes=joins_notes)
    return pieces


def _notes_of(person: Person) -> set[str]:
    latest = person.proxy_turns.filter(note_digests__isnull=False).order_by("-pk")[:NOTES_FROM]
    return {digest for digests in latest.values_list("note_digests", flat=True) for digest in digests or ()}


def _is_note(person: Person, paragraph: str, notes: Collection[str]) -> bool:
    return bool(_IN_BRACKETS.fullmatch(paragraph.strip())) or note_digest(person, paragraph) in notes


def _runs(person: Person, one: Spoken, paragraphs: Sequence[str]) -> Iterator[tuple[tuple[int, int], str]]:
    if 1 < len(paragraphs) <= MOST_PARAGRAPHS and len(one.text) <= MOST_CHARACTERS:
        for first, last in combinations(range(len(paragraphs) + 1), 2):
            yield (first, last), digest_of(person, replace(one, text=BREAK.join(paragraphs[first:last])))


def _pieces(
    one: Spoken,
    paragraphs: Sequence[str],
    known: dict[tuple[int, int], list[Turn]],
    *,
    after: str | None,
    joins_notes: bool,
) -> list[Spoken]:
    """The newest message may repeat any old words, so a turn counts in it only if it came `after` that digest too."""

    def piece(first: int, last: int) -> Spoken:
        text = BREAK.join(paragraphs[first:last])
        part = one if text.split() == one.text.split() else replace(one, text=text, joined=True)
        return _in_doubt_if_joined(part) if joins_notes else part

    pieces, first, end, covered, previous = [], 0, 0, 0, None
    is_newest = after is not None
    while first < len(paragraphs):
        fitting = (
            (last, turn)
            for last in range(min(len(paragraphs), MOST_PARAGRAPHS), first, -1)
            for turn in known.get((first, last), ())
            if not is_newest or after == (getattr(turn, "digest_of_parent", None) or turn.digest_before)
        )
        last, turn = next(fitting, (first + 1, None))
        if turn:
            pieces.append(piece(first, last))
            end, covered, previous, after = last, covered + last - first, turn, turn.digest
        elif not joins_notes:
            break
        first = last
    if previous is None:
        return [piece(0, len(paragraphs))] if paragraphs else []
    if not is_newest:
        # In another front end, a known turn with more words is that turn edited.
        return pieces if joins_notes or covered == len(paragraphs) else [one]
    if end == len(paragraphs):
        return pieces
    rest = piece(end, len(paragraphs))
    # After a turn that failed comes the person's next message. After one that was answered, it may be a new note.
    may_be_note = joins_notes and previous.children.exists()
    return [*pieces, replace(rest, doubt=Doubt.Cause.JOINED) if may_be_note else rest]


def _in_doubt_if_joined(one: Spoken) -> Spoken:
    several = one.by_person and len(paragraphs_of(one.text)) > 1
    return replace(one, doubt=one.doubt or Doubt.Cause.JOINED) if several else one
