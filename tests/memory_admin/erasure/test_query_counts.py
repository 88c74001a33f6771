"""On SQLite a deletion holds everyone's write lock, so its queries must not grow with what it deletes."""

import re
from collections import Counter

from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from companions.associations import store as associations
from companions.batches import in_batches
from companions.conversations.models import Companion
from memory_admin import erasure
from tests.people import Someone, day, settle

LOVED = ["jazz", "chess", "sushi", "hiking", "tennis", "opera", "mangoes", "poetry"]
DELETIONS = {
    "memories": erasure.delete_all_memories,
    "chosen memories": lambda person: erasure.delete_memories(person, person.memories.all()),
    "conversation": lambda person: erasure.delete_conversation(person, person.conversations.get(client_id="long")),
    "lines of many conversations": lambda person: erasure.delete_messages(person, person.messages.all()),
    "companion": lambda person: erasure.delete_companion(person, Companion.objects.get(owner=person)),
    "person": erasure.delete_person,
}


def account(person, loved):
    """Half of the memories reach consensus, and the person's own companion alone hears the others."""
    someone = Someone(person)
    someone.call("PUT", "/companions/own", {"name": "Own", "kind": "companion"})
    for number, thing in enumerate(loved):
        someone.say("own", f"I love {thing}.", day(2 * number), "long", wait=False, metadata={"n": number})
        someone.say("own", f"So you love {thing}!", day(2 * number, 1), "long", wait=False, role="companion")
        someone.say("own", "Good night.", day(2 * number, 600), wait=False)
        if number % 2:
            someone.say("lena", f"I love {thing}.", day(2 * number + 1), wait=False)
    settle()
    associations.catch_up(someone.person)
    assert len(someone.memories()) == len(loved) and len(someone.facts()) == len(loved) // 2
    return someone


def queries_of(delete, someone):
    """By their first names, so that a failure names the one that grew."""
    with transaction.atomic(), CaptureQueriesContext(connection) as captured:
        delete(someone.person)
        transaction.set_rollback(True)
    return Counter(tuple(re.findall(r"^[A-Z]+|\b[a-z]+_[a-z_]+", query["sql"])[:2]) for query in captured)


def test_no_deletion_takes_more_queries_for_more_rows(owner, teammate, monkeypatch):
    small, large = account(owner, LOVED[:2]), account(teammate, LOVED)
    # With batches this small, a deletion that goes batch by batch shows on a few rows as it would on thousands.
    monkeypatch.setattr("django.db.models.sql.subqueries.GET_ITERATOR_CHUNK_SIZE", 2)
    if connection.vendor == "sqlite":
        monkeypatch.setattr(connection.ops, "bulk_batch_size", lambda fields, rows: 2)
    monkeypatch.setattr(in_batches, "__defaults__", (2,))
    extra = {name: queries_of(delete, large) - queries_of(delete, small) for name, delete in DELETIONS.items()}
    assert not any(extra.values()), "\n".join(f"{name}: {dict(queries)}" for name, queries in extra.items())
