"""Gives memories their vectors when the encoder arrives late, or changes."""

from companions.accounts.locking import raise_counter, unchanged
from companions.accounts.models import Person
from companions.language.encoder import Encoder
from companions.memories.models import Memory

BATCH = 128


def encode_memories(person: Person, encoder: Encoder | None) -> bool:
    if encoder is None:
        return False
    memories = list(person.memories.exclude(encoder=encoder.name).only("text", "person_id")[:BATCH])
    if not memories:
        return False
    for memory, vector in zip(memories, encoder.encode([memory.text for memory in memories]), strict=True):
        memory.vector, memory.encoder = vector.tobytes(), encoder.name
    with unchanged(person):
        Memory.objects.bulk_update(memories, ["vector", "encoder"])
        raise_counter(person, "memory_revision")
    return True


def people_with_stale_memories(encoder: Encoder) -> list[int]:
    return list(Memory.objects.exclude(encoder=encoder.name).values_list("person_id", flat=True).distinct())
