"""Deleting memories, and withholding the lines that give them away."""

from collections.abc import Collection, Iterator
from itertools import groupby

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from collective import rollups
from collective.profiles import erase_from_profiles
from companions.accounts.deletion_marks import mark_deleted
from companions.accounts.models import Person
from companions.associations.declarations import forget_all_declared, forget_declared
from companions.batches import in_batches
from companions.conversations.models import Message
from companions.language.encoder import peek_encoder
from companions.language.facts import describe, telltales
from companions.language.terms import stems
from companions.memories.echoes import lines_after, lines_holding
from companions.memories.models import Memory, Observation, Tombstone
from companions.memories.notebook import fact_of
from companions.memories.tombstones import tombstone_for
from memory_admin.erasure.lines import withhold
from memory_admin.erasure.residue import erasing
from memory_admin.queue.jobs import request_work

LONGEST_EXCHANGE = 16


def delete_memories(person: Person, memories: QuerySet[Memory]) -> int:
    encoder = peek_encoder(settings.ENCODER)
    with erasing(person):
        doomed = list(memories.filter(person=person).prefetch_related("observations"))
        if not doomed:
            return 0
        observations = [observation for memory in doomed for observation in memory.observations.all()]
        giveaways = {memory: _giveaways(memory) for memory in doomed}
        telling = set().union(*giveaways.values())

        Tombstone.objects.bulk_create(tombstone_for(person, fact_of(m, encoder), giveaways[m]) for m in doomed)
        origins = [observation.origin for observation in observations if observation.origin]
        mark_deleted(person, "memory", [*(str(memory.uid) for memory in doomed), *origins])
        sources = {observation.message_id for observation in observations if observation.message_id}
        echoes = lines_holding(person.messages.filter(withheld=False), telling)
        withhold(person, {*sources, *_replies(observations), *echoes})
        forget_declared(person, telling)
        _remove(person, {memory.pk for memory in doomed})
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


def discard_memories(person: Person, memory_ids: Collection[int]) -> None:
    """For misreadings. The person has asked for nothing to be forgotten, so no line is withheld."""
    with erasing(person):
        _remove(person, memory_ids)
        queue_deep_pass(person)


def _remove(person: Person, memory_ids: Collection[int]) -> None:
    erase_from_profiles(person, memory_ids)
    for some in in_batches(memory_ids):
        Memory.objects.filter(pk__in=some).delete()


def queue_deep_pass(person: Person) -> None:
    rollups.mark_deep_due(person)
    request_work(person, deep=True)


def _giveaways(memory: Memory) -> set[frozenset[str]]:
    """The telltale words of every way in which it was put."""
    other_words = {observation.text for observation in memory.observations.all()} - {memory.text}
    return {
        together for fact in [fact_of(memory), *describe(sorted(other_words), None)] for together in telltales(fact)
    }


def _replies(observations: Collection[Observation]) -> Iterator[int]:
    """The answers to a source line give the fact away with any one of its words: "Sorry about your mother"."""
    for person_id, session, number, text in {(o.person_id, o.session, o.message_number, o.text) for o in observations}:
        if session and number is not None:
            following = lines_after(person_id, session, number).values_list("role", "text", "pk")[:LONGEST_EXCHANGE]
            runs = groupby(following, key=lambda line: line[0] == Message.Role.USER)
            answers = next((list(run) for by_person, run in runs if not by_person), [])
            words = set(stems(text))
            yield from (pk for _, answer, pk in answers if not words.isdisjoint(stems(answer)))
