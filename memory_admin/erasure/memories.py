"""Deleting memories, and withholding the lines that give them away."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from collective import rollups
from collective.profiles import erase_from_profiles
from companions.accounts.deletion_marks import mark_deleted
from companions.accounts.models import Category, Person
from companions.associations.declarations import forget_all_declared, forget_declared
from companions.batches import Among, delete_rows, insert_rows
from companions.conversations.models import Message
from companions.language.encoder import peek_encoder
from companions.language.facts import describe, telltales
from companions.language.terms import stems
from companions.memories.echoes import Telltales, lines_holding
from companions.memories.models import Memory, Observation
from companions.memories.notebook import fact_of
from companions.memories.tombstones import tombstone_for
from companions.memories.translations import translated_telltales
from memory_admin.erasure.lines import withhold
from memory_admin.erasure.residue import erasing
from memory_admin.queue.jobs import request_work

LONGEST_EXCHANGE = 16


def delete_memories(
    person: Person, memories: QuerySet[Memory], *, corrected_to: str = "", narrowly: bool = False
) -> int:
    """The number of queries does not depend on the number of memories.

    Words that are also in `corrected_to` give nothing away. `narrowly` is for a person who did not single these
    memories out: then a line that does not come from one must state all of it, unless it is sensitive.
    """
    encoder, memories = peek_encoder(settings.ENCODER), memories.filter(person=person)
    as_read = [memory for memory in memories if not narrowly or memory.category == Category.SENSITIVE]
    translated = translated_telltales(person, [fact_of(memory, encoder) for memory in as_read], encoder)
    in_other_words = {memory.pk: found for memory, found in zip(as_read, translated, strict=True)}
    kept = frozenset(stems(corrected_to))
    still_true = set(telltales(describe([corrected_to], None)[0])) if corrected_to else set()
    with erasing(person):
        doomed = list(memories.all())
        if not doomed:
            return 0
        observations = list(Observation.objects.filter(Among("memory_id", [memory.pk for memory in doomed])))
        giveaways = _giveaways(doomed, observations, narrowly=narrowly)
        for pk, found in giveaways.items():
            found |= in_other_words.get(pk, set())
            found -= {together for together in found if together <= kept} | still_true
        telling = set().union(*giveaways.values())

        insert_rows([tombstone_for(person, fact_of(memory, encoder), giveaways[memory.pk]) for memory in doomed])
        origins = [observation.origin for observation in observations if observation.origin]
        mark_deleted(person, "memory", [*(str(memory.uid) for memory in doomed), *origins])
        withhold(person, _lines_giving_away(person, observations, telling, kept))
        forget_declared(person, telling)
        remove_memories(person, {memory.pk for memory in doomed})
        # A pass after a note was deleted would be a sign, in the trace, that there was one.
        if any(not memory.note for memory in doomed):
            queue_deep_pass(person)
    return len(doomed)


def delete_memory(person: Person, memory: Memory) -> bool:
    """False if it was gone already."""
    return bool(delete_memories(person, person.memories.filter(pk=memory.pk)))


def delete_all_memories(person: Person) -> int:
    with erasing(person):
        person.tombstones.create(everything=True)
        # What queued chat would have taught is not known yet, so it is withheld whole, with the answers to it.
        queued = person.messages.filter(session=OuterRef("session"), to_learn=True, imported=False)
        unread = person.messages.filter(Exists(queued.filter(number__lte=OuterRef("number"))))
        withhold(person, list(unread.values_list("pk", flat=True)))
        forget_all_declared(person)
        return delete_memories(person, person.memories.all())


def remove_memories(person: Person, memory_ids: Collection[int]) -> None:
    """Inside an erasure. It leaves no mark, and withholds no line."""
    erase_from_profiles(person, memory_ids)
    delete_rows(Memory.objects.filter(Among("pk", memory_ids)))


def withdraw_from_collective(person: Person, memory_ids: Collection[int]) -> None:
    """The memories stay, and their words leave the collective layer as if they had been deleted. Under the lock."""
    facts = person.facts.filter(Among("memory_id", memory_ids))
    if memory_ids and facts.exists():
        with erasing(person):
            erase_from_profiles(person, memory_ids)
            facts.update(memory=None)
            queue_deep_pass(person)


def queue_deep_pass(person: Person) -> None:
    rollups.mark_deep_due(person)
    request_work(person, deep=True)


def _giveaways(
    memories: Sequence[Memory], observations: Sequence[Observation], *, narrowly: bool
) -> dict[int, set[frozenset[str]]]:
    """For each memory, the telltale words of every way in which it was put."""
    own_words = {(memory.pk, memory.text) for memory in memories}
    others = sorted({(observation.memory_id, observation.text) for observation in observations} - own_words)
    facts = [(memory.pk, fact_of(memory)) for memory in memories]
    facts += zip((pk for pk, _ in others), describe([text for _, text in others], None), strict=True)
    whole = {memory.pk for memory in memories if narrowly and memory.category != Category.SENSITIVE}
    found: dict[int, set[frozenset[str]]] = {memory.pk: set() for memory in memories}
    for pk, fact in facts:
        found[pk].update([frozenset(stems(fact.text))] if pk in whole else telltales(fact))
    return {pk: sets - {frozenset()} for pk, sets in found.items()}


def _lines_giving_away(
    person: Person, observations: Sequence[Observation], telling: Telltales, kept: frozenset[str]
) -> set[int]:
    """Sources, answers and echoes. The answer to a source needs only one of its words: "Sorry about your mother"."""
    sources = {one.message_id for one in observations if one.message_id and not kept.issuperset(stems(one.text))}
    asked: dict[tuple[UUID, int], set[str]] = defaultdict(set)
    for one in observations:
        if one.session and one.message_number is not None:
            asked[one.session, one.message_number].update(set(stems(one.text)) - kept)
    lines = person.messages.filter(Among("session__uid", {session for session, _ in asked})).order_by("number")
    by_session = defaultdict(list)
    for session, *line in lines.values_list("session__uid", "number", "role", "text", "pk").iterator():
        by_session[session].append(line)
    for (session, number), words in asked.items():
        start = bisect_right(by_session[session], number, key=lambda line: line[0])
        runs = groupby(by_session[session][start : start + LONGEST_EXCHANGE], key=lambda line: line[1])
        answers = next((list(run) for role, run in runs if role != Message.Role.USER), [])
        sources.update(pk for _, _, answer, pk in answers if not words.isdisjoint(stems(answer)))
    return sources.union(lines_holding(person.messages.filter(withheld=False), telling))
