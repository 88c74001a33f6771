"""Gives memories their vectors when the encoder arrives late, or changes, and brings old frames up to date."""

from companions.accounts.locking import unchanged
from companions.accounts.models import Person
from companions.language.encoder import Encoder
from companions.language.facts.extraction import with_current_frames
from companions.language.reader.networks import network_beside
from companions.memories.models import Memory
from companions.memories.notebook import change_memories, fact_of, notebook_of

BATCH = 128


def encode_memories(person: Person, encoder: Encoder | None) -> bool:
    version = network_beside(encoder).version
    stale = [
        entry.pk
        for entry in notebook_of(person).entries
        if entry.fact.frame.version < version or (encoder and entry.fact.vector is None)
    ]
    memories = list(person.memories.filter(pk__in=stale[:BATCH]).defer("metadata")) if stale else []
    if not memories:
        return False
    facts = with_current_frames([fact_of(memory) for memory in memories], encoder)
    for memory, fact in zip(memories, facts, strict=True):
        memory.frame = fact.frame.to_json()
    if encoder:
        for memory, vector in zip(memories, encoder.encode([fact.text for fact in facts]), strict=True):
            memory.vector, memory.encoder = vector.tobytes(), encoder.name
    with unchanged(person):
        # One that was reworded meanwhile has its own frame and vector.
        texts = dict(person.memories.filter(pk__in=[memory.pk for memory in memories]).values_list("pk", "text"))
        as_read = [memory for memory in memories if texts.get(memory.pk) == memory.text]
        Memory.objects.bulk_update(as_read, ["frame", "vector", "encoder"])
        change_memories(person, [memory.pk for memory in as_read])
    return True


def people_with_stale_memories(encoder: Encoder) -> list[int]:
    return list(Memory.objects.exclude(encoder=encoder.name).values_list("person_id", flat=True).distinct())
