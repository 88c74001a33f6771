"""Deletions and the switch against work that is queued, or half done."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from companions.conversations.cast import find_cast
from companions.conversations.log import Line
from companions.memories.models import Tombstone
from memory_admin.actions.messages import receive
from memory_admin.erasure import memories as deleting
from memory_admin.erasure.memories import MemoryDeletion
from memory_admin.erasure.residue import erasing
from memory_admin.queue.models import Job
from memory_admin.work import learning, upkeep
from tests.memory_admin.erasure.scanning import columns_holding
from tests.people import day, settle

pytestmark = pytest.mark.django_db(transaction=True)
MEM0_ALL = "/mem0/v1/memories/?user_id=u-owner"


@pytest.fixture
def mid_extraction(monkeypatch):
    """Runs the workers, and has `request` commit on another connection once the facts are found and not yet written."""

    def run(request):
        extract, pending = learning.read_lines, [request]

        def elsewhere():
            pending.pop()()
            connection.close()

        def interrupted(*arguments, **more):
            found = extract(*arguments, **more)
            if pending:
                with ThreadPoolExecutor(1) as pool:
                    pool.submit(elsewhere).result(timeout=60)
            return found

        monkeypatch.setattr(learning, "read_lines", interrupted)
        settle()
        assert not pending

    return run


@pytest.mark.parametrize("again", ["I live in London.", "Vivo en Londres."])
def test_a_memory_deleted_mid_extraction_is_not_brought_back_in_any_language(me, mid_extraction, again):
    me.say("lena", "I live in London.", day(0))
    me.say("marcus", again, day(1), "c", wait=False)
    me.say("marcus", "I love jazz.", day(2), wait=False)
    mid_extraction(lambda: me.forget("London"))
    assert me.texts(None) == ["I love jazz"] and columns_holding("lond") == {"conversations_message.text"}
    assert "lond" not in me.told("marcus", "Where do I live?", "c").lower()


def test_nothing_received_before_deleting_everything_is_learnt(me, mid_extraction):
    me.say("lena", "I love jazz.", wait=False)
    mid_extraction(lambda: me.call("DELETE", "/memories"))
    assert not me.memories(None)
    me.say("lena", "I love jazz.", day(1))
    assert me.texts() == ["I love jazz"]


def test_a_message_deleted_mid_extraction_leaves_nothing(me, mid_extraction):
    line = me.say("lena", "I live in Zanzibar.", wait=False)
    mid_extraction(lambda: me.call("DELETE", f"/messages/{line}"))
    assert not columns_holding("zanzib")


def test_a_person_deleted_mid_extraction_leaves_nothing(me, mid_extraction):
    me.say("lena", "I live in Zanzibar.", wait=False)
    mid_extraction(lambda: me.call("DELETE"))
    assert not columns_holding("zanzib") and not Job.objects.exists()


def test_a_switch_off_mid_extraction_stops_the_write_until_it_is_on_again(me, mid_extraction):
    me.say("lena", "I love jazz.", wait=False)
    mid_extraction(lambda: me.call("PUT", "", {"memory_enabled": False}))
    assert not me.memories(None) and not Job.objects.exists()
    me.call("PUT", "", {"memory_enabled": True})
    settle()
    assert me.texts() == ["I love jazz"]


def test_a_reply_written_while_the_memory_was_deleted_is_withheld(me):
    me.say("lena", "I live in Zanzibar.", conversation="c")
    turn_started = timezone.now()
    me.forget("Zanzibar")
    reply = [Line("companion", "How is life in Zanzibar?")]
    receive(me.person, conversation="c", cast=find_cast(me.person, ["lena"]), lines=reply, received_at=turn_started)
    settle()
    assert "zanzib" not in me.told("lena", "How is life?", "c").lower()


def test_a_tombstone_goes_once_no_earlier_line_waits(me):
    me.say("lena", "I live in Zanzibar.")
    me.say("lena", "I love jazz.", wait=False)
    me.forget("Zanzibar")
    me.person.messages.update(received_at=timezone.now() - timedelta(days=2))
    Tombstone.objects.update(created_at=timezone.now() - timedelta(days=1))
    upkeep.sweep()
    assert Tombstone.objects.exists()
    settle()
    upkeep.sweep()
    assert not Tombstone.objects.exists()


@pytest.mark.parametrize(
    ("deleted", "queued"),
    [("I live in Lisbon", "I live in Porto"), ("I am allergic to peanuts", "I am allergic to walnuts")],
)
def test_deleting_a_memory_spares_a_neighbouring_fact_that_is_queued(me, deleted, queued):
    me.say("lena", deleted, day(0))
    me.say("lena", queued, day(1), wait=False)
    me.forget(deleted)
    settle()
    assert me.texts(None) == [queued]


def test_deleting_everything_withholds_queued_chat_at_once(me):
    me.say("lena", "I live in Zanzibar.", day(0), "c", wait=False)
    me.say("lena", "Zanzibar is a lovely place to live!", day(0, 1), "c", wait=False, role="companion")
    me.call("DELETE", "/memories")
    assert "Zanzibar" not in me.told("lena", "Where do I live?", "c")


def test_the_answer_to_a_queued_line_is_withheld_with_it(me):
    me.say("lena", "I work as a beekeeper.", day(0))
    me.say("marcus", "Trabajo como apicultor.", day(1), "c", wait=False)
    me.say("marcus", "¡Apicultor, qué bonito oficio!", day(1, 1), "c", wait=False, role="companion")
    me.forget("beekeeper")
    settle()
    assert not me.memories(None) and "picultor" not in me.told("marcus", "¿Cuál es mi oficio?", "c")


def test_a_copy_with_no_id_does_not_bring_a_memory_back(me):
    me.say("lena", "I live in Zanzibar.", day(0), "c")
    me.forget("Zanzibar")
    me.say("lena", "I live in Zanzibar.", day(0), "c")
    assert not me.memories(None)
    me.say("lena", "I live in Zanzibar.", day(1), "c")
    assert me.memories()


def test_the_answer_to_a_source_line_is_withheld_for_any_of_its_words(me):
    me.say("lena", "I have two kids.", day(0), "c")
    me.say("lena", "How old are the kids now?", day(0, 1), "c", role="companion")
    me.forget("kids")
    settle()
    assert "kids" not in me.told("lena", "How old are they?", "c")


def test_the_log_is_read_before_the_lock_and_what_comes_meanwhile_is_not_missed(me):
    me.say("lena", "I love jazz.")
    me.say("lena", "Any jazz tonight?", role="companion")
    person = me.person
    deletion = MemoryDeletion(person, person.memories.all())
    me.say("lena", "More jazz?", role="companion")
    me.say("lena", "Good night.", role="companion")
    with erasing(person):
        deletion.carry_out()
    assert [line.text for line in person.messages.filter(withheld=False)] == ["Good night."]


@pytest.mark.parametrize("address", ["/api/v1/users/u-owner/memories", MEM0_ALL, f"{MEM0_ALL}&agent_id=lena"])
def test_a_deletion_runs_no_model_while_it_holds_the_lock(me, monkeypatch, address):
    me.say("lena", "I love jazz.")
    me.person.observations.update(text="Jazz is my favourite music")
    under_the_lock = []

    def watched(model):
        def run(*arguments, **options):
            under_the_lock.append(bool(arguments[0]) and connection.in_atomic_block)
            return model(*arguments, **options)

        return run

    for name in ("describe", "translated_telltales"):
        monkeypatch.setattr(deleting, name, watched(getattr(deleting, name)))
    assert me.client.delete(address).status_code < 300 and me.texts() == []
    assert under_the_lock and not any(under_the_lock)


def test_deleting_one_agents_memories_spares_what_another_hears_meanwhile(me, monkeypatch):
    me.say("lena", "I love jazz.")

    def interrupted(person, facts, encoder, **options):
        me.say("marcus", "I love jazz.", day(1))
        return [set() for _ in facts]

    monkeypatch.setattr(deleting, "translated_telltales", interrupted)
    assert me.client.delete(f"{MEM0_ALL}&agent_id=lena").status_code == 200
    assert me.texts() == ["I love jazz"]
