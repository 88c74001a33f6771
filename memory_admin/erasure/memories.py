"""Deleting memories, and the companions that alone heard them."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from collective import rollups
from collective.profiles import erase_from_profiles
from companions.accounts.deleted_ids import mark_deleted
from companions.accounts.keys import revoke
from companions.accounts.models import Person
from companions.associations import store as associations
from companions.conversations.models import Companion, Message
from companions.errors import Forbidden
from companions.language.encoder import peek_encoder
from companions.language.facts import describe, telltales
from companions.language.terms import stems
from companions.memories.models import Memory, Observation, Tombstone
from companions.memories.notebook import fact_of
from companions.memories.tombstones import tombstone_for
from memory_admin.erasure.lines import delete_messages, withhold
from memory_admin.erasure.residue import erasing
from memory_admin.work.queue import request_work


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
        withhold(person, {*(o.message_id for o in observations if o.message_id), *_lines_holding(person, telling)})
        associations.forget(person, companion_ids=[], stems=telling)
        erase_from_profiles(person, {memory.pk for memory in doomed})
        for start in range(0, len(doomed), 2000):
            Memory.objects.filter(pk__in=[memory.pk for memory in doomed[start : start + 2000]]).delete()
        # A pass after a note was deleted would be a sign, in the trace, that there was one.
        if any(not memory.note for memory in doomed):
            _queue_deep_pass(person)
    return len(doomed)


def delete_all_memories(person: Person) -> int:
    with erasing(person):
        person.tombstones.create(everything=True)
        associations.forget(person, companion_ids=[], declared=True)
        return delete_memories(person, person.memories.all())


def only_heard_by(companion: Companion) -> QuerySet[Memory]:
    others = Observation.objects.filter(memory=OuterRef("pk")).exclude(companion=companion)
    return Memory.objects.filter(~Exists(others), pk__in=companion.observations.values("memory"))


def delete_companion(person: Person, companion: Companion) -> None:
    if companion.owner_id != person.pk:
        raise Forbidden(_("Only your own companions can be deleted."))
    with erasing(person):
        delete_memories(person, only_heard_by(companion))
        shared = list(companion.observations.values_list("memory_id", flat=True))
        delete_messages(person, Message.objects.filter(conversation__cast=companion))
        companion.conversations.all().delete()
        revoke(person.keys.filter(companion_slug=companion.slug))
        companion.delete()
        if shared:
            _queue_deep_pass(person)


def _queue_deep_pass(person: Person) -> None:
    rollups.mark_deep_due(person)
    request_work(person, deep=True)


def _giveaways(memory: Memory) -> set[frozenset[str]]:
    """The telltale words of every way in which it was put."""
    other_words = {observation.text for observation in memory.observations.all()} - {memory.text}
    return {
        together for fact in [fact_of(memory), *describe(sorted(other_words), None)] for together in telltales(fact)
    }


def _lines_holding(person: Person, telling: Collection[frozenset[str]]) -> Iterator[int]:
    by_stem = defaultdict(list)
    for together in filter(None, telling):
        by_stem[min(together)].append(together)
    for pk, text in person.messages.filter(withheld=False).values_list("pk", "text").iterator(chunk_size=500):
        words = set(stems(text))
        if any(together <= words for stem in words & by_stem.keys() for together in by_stem[stem]):
            yield pk
