"""Deleting memories, and withholding the lines that give them away."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from uuid import UUID

from django.conf import settings
from django.db.models import Min, QuerySet

from collective import rollups
from collective.profiles import erase_from_profiles
from companions.accounts.deletion_marks import mark_deleted
from companions.accounts.models import Category, Person
from companions.associations.declarations import forget_all_declared, forget_declared
from companions.batches import Among, delete_rows, insert_rows
from companions.conversations.models import Message
from companions.language.encoder import peek_encoder
from companions.language.facts import Fact, describe, telltales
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


class MemoryDeletion:
    """Made before the lock is taken: it calls the model and reads the whole log, and on SQLite all writers would wait.

    Words that are also in `corrected_to` give nothing away. `narrowly` is for a person who did not single these
    memories out: then a line that does not come from one must state all of it, unless it is sensitive.
    """

    def __init__(
        self, person: Person, memories: QuerySet[Memory], *, corrected_to: str = "", narrowly: bool = False
    ) -> None:
        self._person, self._memories, self._narrowly = person, memories.filter(person=person), narrowly
        self._encoder = encoder = peek_encoder(settings.ENCODER)
        self._kept = frozenset(stems(corrected_to))
        self._still_true = set(telltales(describe([corrected_to], None)[0])) if corrected_to else set()
        self._wordings: dict[str, Fact] = {}
        doomed = list(self._memories.all())
        as_read = [memory for memory in doomed if not narrowly or memory.category == Category.SENSITIVE]
        translated = translated_telltales(
            person, [fact_of(memory, encoder) for memory in as_read], encoder, whole_lines=not corrected_to
        )
        self._in_other_words = {memory.pk: found for memory, found in zip(as_read, translated, strict=True)}
        self._sought = set().union(*self._giveaways(doomed, _observations_of(doomed)).values())
        self._read_to = person.last_number
        read = person.messages.filter(withheld=False, number__lte=self._read_to)
        self._echoing_lines = set(lines_holding(read, self._sought))

    def carry_out(self) -> int:
        """Inside an erasure. The number of queries does not depend on the number of memories."""
        person, doomed = self._person, list(self._memories.all())
        if not doomed:
            return 0
        observations = _observations_of(doomed)
        giveaways = self._giveaways(doomed, observations)
        telling = set().union(*giveaways.values())

        insert_rows([tombstone_for(person, fact_of(memory, self._encoder), giveaways[memory.pk]) for memory in doomed])
        origins = [observation.origin for observation in observations if observation.origin]
        mark_deleted(person, "memory", [*(str(memory.uid) for memory in doomed), *origins])
        withhold(person, _sources_and_answers(person, observations, self._kept) | self._echoes(telling))
        forget_declared(person, telling)
        remove_memories(person, {memory.pk for memory in doomed})
        # A pass after a note was deleted would be a sign, in the trace, that there was one.
        if any(not memory.note for memory in doomed):
            queue_deep_pass(person)
        return len(doomed)

    def _giveaways(self, doomed: Sequence[Memory], heard: Sequence[Observation]) -> dict[int, set[frozenset[str]]]:
        others = {(one.memory_id, one.text) for one in heard} - {(memory.pk, memory.text) for memory in doomed}
        # Each wording is read once, so under the lock only those that were heard since are left.
        unread = sorted({text for _, text in others} - self._wordings.keys())
        self._wordings.update(zip(unread, describe(unread, None), strict=True))
        giveaways = _telltales_of(doomed, [(pk, self._wordings[text]) for pk, text in others], narrowly=self._narrowly)
        for pk, found in giveaways.items():
            found |= self._in_other_words.get(pk, set())
            found -= {together for together in found if together <= self._kept} | self._still_true
        return giveaways

    def _echoes(self, telling: Telltales) -> set[int]:
        """Only the lines that came since are read, unless the memories have changed since too."""
        lines = self._person.messages.filter(withheld=False)
        if telling != self._sought:
            return set(lines_holding(lines, telling))
        return self._echoing_lines.union(lines_holding(lines.filter(number__gt=self._read_to), telling))


def delete_memories(person: Person, memories: QuerySet[Memory]) -> int:
    deletion = MemoryDeletion(person, memories)
    with erasing(person):
        return deletion.carry_out()


def delete_memory(person: Person, memory: Memory) -> bool:
    """False if it was gone already."""
    return bool(delete_memories(person, person.memories.filter(pk=memory.pk)))


def delete_all_memories(person: Person) -> int:
    deletion = MemoryDeletion(person, person.memories.all())
    with erasing(person):
        person.tombstones.create(everything=True)
        # What queued chat would have taught is not known yet, so it is withheld whole, with the answers to it.
        queued = person.messages.filter(to_learn=True, imported=False).order_by()
        first_unread = dict(queued.values_list("session_id").annotate(Min("number")))
        beside = person.messages.filter(Among("session_id", first_unread)).values_list("pk", "session_id", "number")
        withhold(person, [pk for pk, session, number in beside if number >= first_unread[session]])
        # Lines that an edit took out of the log would be learnt again if their branch came back. They count as deleted.
        person.proxy_turns.filter(discarded=True, by_person=True).update(discarded=False)
        forget_all_declared(person)
        return deletion.carry_out()


def remove_memories(person: Person, memory_ids: Collection[int]) -> None:
    """Inside an erasure. It leaves no mark, and withholds no line."""
    erase_from_profiles(person, memory_ids)
    delete_rows(Memory.objects.filter(Among("pk", memory_ids)))


def withdraw_from_collective(person: Person, memory_ids: Collection[int]) -> None:
    """The memories stay, and their words leave the collective layer as if they had been deleted. Under the lock."""
    if memory_ids and (facts := person.facts.filter(Among("memory_id", memory_ids))).exists():
        with erasing(person):
            erase_from_profiles(person, memory_ids)
            facts.update(memory=None)
            queue_deep_pass(person)


def keep_out_of_collective(person: Person, memories: Iterable[Memory]) -> None:
    """Withdraws those of these that have become private, sensitive or forgotten. Under the lock."""
    hidden = (one for one in memories if one.private or one.category == Category.SENSITIVE or one.reason == "forgotten")
    withdraw_from_collective(person, {one.pk for one in hidden})


def queue_deep_pass(person: Person) -> None:
    rollups.mark_deep_due(person)
    request_work(person, deep=True)


def _observations_of(memories: Sequence[Memory]) -> list[Observation]:
    return list(Observation.objects.filter(Among("memory_id", [memory.pk for memory in memories])))


def _telltales_of(
    memories: Sequence[Memory], other_wordings: Sequence[tuple[int, Fact]], *, narrowly: bool
) -> dict[int, set[frozenset[str]]]:
    """For each memory, the telltale words of every way in which it was put."""
    facts = [*((memory.pk, fact_of(memory)) for memory in memories), *other_wordings]
    whole = {memory.pk for memory in memories if narrowly and memory.category != Category.SENSITIVE}
    found: dict[int, set[frozenset[str]]] = {memory.pk: set() for memory in memories}
    for pk, fact in facts:
        found[pk].update([frozenset(stems(fact.text))] if pk in whole else telltales(fact))
    return {pk: sets - {frozenset()} for pk, sets in found.items()}


def _sources_and_answers(person: Person, observations: Sequence[Observation], kept: frozenset[str]) -> set[int]:
    """The answer to a source needs only one of its words: "Sorry about your mother"."""
    sources = {one.message_id for one in observations if one.message_id and not kept.issuperset(stems(one.text))}
    asked: dict[tuple[UUID, int], set[str]] = defaultdict(set)
    for one in observations:
        if one.session and one.message_number is not None:
            asked[one.session, one.message_number].update(set(stems(one.text)) - kept)
    lines = person.messages.filter(Among("session__uid", {session for session, _ in asked})).order_by("number")
    by_session: dict[UUID, list[tuple[int, str, str, int]]] = defaultdict(list)
    for session, number, role, text, pk in lines.values_list("session__uid", "number", "role", "text", "pk").iterator():
        by_session[session].append((number, role, text, pk))
    for (session, number), words in asked.items():
        start = bisect_right(by_session[session], number, key=lambda line: line[0])
        runs = groupby(by_session[session][start : start + LONGEST_EXCHANGE], key=lambda line: line[1])
        answers = next((list(run) for role, run in runs if role != Message.Role.USER), [])
        sources.update(pk for _, _, answer, pk in answers if not words.isdisjoint(stems(answer)))
    return sources
