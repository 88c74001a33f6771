"""Finds what a turn could use, among what its audience may be told, and offers it to the prompt by worth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
from django.conf import settings

from companions.accounts.models import Category
from companions.accounts.validation import check_text, check_time
from companions.associations.store import prime
from companions.conversations.log import MAX_TEXT
from companions.conversations.models import Message, Summary, Topic
from companions.conversations.search import best_excerpt, open_index, search, vector_of_turn
from companions.conversations.topics import where_we_are
from companions.language.echo import without_context
from companions.language.encoder import peek_encoder
from companions.language.facts.relations import ONE_VALUE
from companions.language.terms import stems
from companions.lookups import select_one
from companions.memories.notebook import Entry, notebook_of
from memory_admin.context.audience import Audience
from memory_admin.context.follow_ups import is_timely, told_dates
from memory_admin.context.prompt import Context, Draft, Item, count_tokens

DEFAULT_TOKENS = 1500
QUERY = 1000
CORE = 24
RELEVANT = 16
TIMELY = 4
RECALLED = 8
PRIMED = 8
IN_A_STORY = "(in a story) "


def build_context(
    audience: Audience,
    text: str,
    *,
    now: datetime | None = None,
    max_tokens: int = DEFAULT_TOKENS,
    priming: bool = False,
) -> Context:
    """Reads only. `text` is what the person just said. Priming is off because plain frequency beats it."""
    said = without_context(check_text("text", text, limit=MAX_TEXT, required=False)).strip()
    # A long message tends to state its point at one end or the other.
    query = said if len(said) <= QUERY else f"{said[: QUERY // 2]} {said[-QUERY // 2 :]}"
    now = check_time("now", now or audience.now).astimezone(audience.person.zone)
    encoder = peek_encoder(settings.ENCODER)
    vector = vector_of_turn(audience.person, encoder, query) if encoder and query else None

    draft = Draft(now=now, max_tokens=max_tokens, just_said=query)
    always, relevant, more = _choose_memories(audience, query, vector)
    in_prose = _add_prose_profile(draft, audience, max_tokens)

    def memories(entries: Sequence[Entry]) -> Iterator[Item]:
        return (_memory_item(audience, entry) for entry in entries if entry.pk not in in_prose)

    lines, scope = _recall(audience, query, now, vector), audience.scope
    topics = where_we_are(audience.person, scope)
    summary = select_one(Summary, "conversation_id = %s", scope.current) if scope.current else None
    in_story = _story_lines(audience, topics, summary)
    # The best of each part goes in before the rest of any, so that a small budget starves none.
    draft.extend(memories(always))
    draft.extend(memories(relevant[:4]))
    draft.extend(lines[:2])
    draft.extend(_topics(audience, topics, in_story))
    draft.extend(memories(relevant[4:]))
    draft.extend(lines[2:])
    draft.extend(_summary(audience, summary, in_story) if summary else ())
    if priming and audience.associations:
        draft.extend(_associations(audience, query, draft.stems))
    draft.truncated |= more
    return draft.finish()


def _choose_memories(
    audience: Audience, query: str, vector: np.ndarray | None
) -> tuple[list[Entry], list[Entry], bool]:
    """Those that are always told; the relevant ones and the profile's facts, best first; whether more are left."""
    if not audience.memories:
        return [], [], False
    relevance = notebook_of(audience.person).relevance(query, vector)
    ranked = sorted(audience.memories, key=lambda entry: -relevance.get(entry.pk, 0))
    notes = sorted((entry for entry in ranked if entry.note), key=lambda entry: entry.said_at, reverse=True)
    style = [entry for entry in ranked if entry.fact.category == Category.STYLE]
    identity = [entry for entry in ranked if entry.fact.category == Category.IDENTITY]
    # What a person has one of (a name, a home, a job) is the core, however much else is filed under identity.
    identity.sort(key=lambda entry: entry.fact.frame.main.attribute not in ONE_VALUE)
    always = [*notes, *style, *identity[:CORE]]

    taken = {entry.pk for entry in always}
    rest = [entry for entry in ranked if entry.pk not in taken]
    # What is about to happen, or just has, matters whatever is being said.
    timely = [entry for entry in rest[RELEVANT:] if entry.dates and is_timely(entry, audience.now)][:TIMELY]
    rest = [*rest[:TIMELY], *timely, *(entry for entry in rest[TIMELY:] if entry not in timely)] if timely else rest
    relevant = (
        rest[:RELEVANT] + [entry for entry in rest[RELEVANT:] if entry.pk in audience.agreed.memory_ids][:RELEVANT]
    )
    return always, relevant, len(relevant) < len(rest)


def _add_prose_profile(draft: Draft, audience: Audience, max_tokens: int) -> frozenset[int]:
    """The memories that it tells. On a small budget the facts go in one by one instead."""
    agreed = audience.agreed
    if not agreed.prose or count_tokens(agreed.prose) > max_tokens / 4:
        return frozenset()
    held = [entry for entry in audience.memories if entry.pk in agreed.memory_ids]
    tells = [(hearing.line, hearing.text) for entry in held for hearing in entry.hearings[-8:] if hearing.line]
    fits = draft.add(Item("profile", agreed.prose, tells=tells, source={"version": agreed.version}))
    return agreed.memory_ids if fits else frozenset()


def _memory_item(audience: Audience, entry: Entry) -> Item:
    part = "notes" if entry.note else "profile" if entry.pk in audience.agreed.memory_ids else "memories"
    day = f"{entry.said_at.astimezone(audience.person.zone):%Y-%m-%d}"
    return Item(
        part,
        entry.fact.text,
        label=f"[{entry.note}, {day}] "
        if entry.note
        else f"[{day}{told_dates(entry, audience.now, audience.person.zone)}] ",
        at=entry.said_at,
        tells=[(hearing.line, hearing.text) for hearing in entry.hearings[-32:] if hearing.line],
        source={"memory": str(entry.uid), "category": entry.fact.category},
    )


def _stamp(audience: Audience, at: datetime) -> str:
    return f"[{at.astimezone(audience.person.zone):%Y-%m-%d %H:%M}] "


def _speaker(audience: Audience, role: str, companion_id: int | None) -> str:
    if role == Message.Role.USER:
        return "User: "
    return next((f"{one.name}: " for one in audience.cast if one.pk == companion_id), "Companion: ")


def _recall(audience: Audience, query: str, now: datetime, vector: np.ndarray | None) -> list[Item]:
    scope = audience.scope
    if scope.current is None and not scope.others:
        return []
    results = search(audience.person, query, limit=RECALLED, now=now, scope=scope, vector=vector, lenient=True)
    items = []
    for hit in sorted(results.hits, key=lambda hit: hit.rank):
        line = hit.message
        excerpt = best_excerpt(line.text, results.words)
        if hit.relevant:
            who = (
                "Document: " if line.kind == Message.Kind.DOCUMENT else _speaker(audience, line.role, line.companion_id)
            )
            outside = "" if hit.in_window else "(not from the time asked about) "
            label = _stamp(audience, line.at) + outside + (IN_A_STORY if line.fiction else "") + who
            items.append(Item("lines", excerpt, label, line.at, line=line.pk, source={"message": line.client_id}))
    return items


def _story_lines(audience: Audience, topics: Sequence[Topic], summary: Summary | None) -> set[int]:
    """Of the lines behind these, those that are fiction. A line can be marked so after they were made."""
    lines = {topic.message_id for topic in topics}
    if summary:
        lines.update(summary.prose_lines, (pick["line"] for pick in summary.picks))
    if not lines:
        return set()
    with open_index(audience.person, peek_encoder(settings.ENCODER)) as index:
        return index.fiction_among(lines)


def _topics(audience: Audience, topics: list[Topic], in_story: set[int]) -> list[Item]:
    # However many are pinned, the current topic comes early enough to fit.
    early = topics[:2] + [topic for topic in topics if not topic.pinned][:1]
    return [
        Item(
            "topics",
            topic.phrase,
            label=_stamp(audience, topic.at)
            + ("(pinned) " if topic.pinned else "")
            + (IN_A_STORY if topic.message_id in in_story else ""),
            at=topic.at,
            line=topic.message_id,
            source={"topic": topic.pk},
        )
        for topic in sorted(topics, key=lambda topic: topic not in early)
    ]


def _summary(audience: Audience, summary: Summary, in_story: set[int]) -> Iterator[Item]:
    scope = audience.scope
    # Prose is written only every few exchanges: later picks follow it, and replace it once it covers none of them.
    left_out = scope.hidden
    in_step = any(pick["line"] in summary.prose_lines for pick in summary.picks)
    if summary.prose and in_step and scope.hidden.isdisjoint(summary.prose_lines):
        mark = IN_A_STORY if in_story.issuperset(summary.prose_lines) else "(partly in a story) "
        yield Item("summary", summary.prose, "" if in_story.isdisjoint(summary.prose_lines) else mark)
        left_out = scope.hidden.union(summary.prose_lines)
    for pick in reversed(summary.picks):
        if pick["line"] not in left_out:
            at = datetime.fromisoformat(pick["at"])
            mark = IN_A_STORY if pick["line"] in in_story else ""
            label = _stamp(audience, at) + mark + _speaker(audience, pick["role"], pick["companion"])
            yield Item("summary", pick["text"], label, at, line=pick["line"], source={"message": pick["message"]})


def _associations(audience: Audience, query: str, already_said: set[str]) -> list[Item]:
    hidden = notebook_of(audience.person).replaced_stems
    cues = defaultdict(list)
    primed = prime(audience.person, audience.companion, query, limit=2 * PRIMED, without=hidden)
    for one in [one for one in primed if already_said.isdisjoint(stems(one.word))][:PRIMED]:
        cues[one.term].append(f"{one.word} (inferred)" if one.inferred else one.word)
    return [Item("associations", ", ".join(words), f"{term}: ", source={"term": term}) for term, words in cues.items()]
