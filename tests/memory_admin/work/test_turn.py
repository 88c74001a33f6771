"""What a turn of chat costs in queries. Times are for `benchmarks.turn`."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from companions.associations.models import Event
from memory_admin.work.agenda import UNRECORDED_LINES
from tests.people import day, settle


def queries_of_turn(me, minute):
    with CaptureQueriesContext(connection) as captured:
        me.context("lena", "Is the ferry late again?", "c")
        lines = [{"role": "user", "text": "Is the ferry late again?"}, {"role": "companion", "text": "The ferry is."}]
        lines = [{**line, "at": day(1, minute).isoformat()} for line in lines]
        me.call("POST", "/messages", {"conversation": "c", "companions": ["lena"], "messages": lines})
        settle()
    # The test's own transaction makes savepoints of the product's.
    return sum("SAVEPOINT" not in query["sql"] for query in captured)


def test_a_turn_that_teaches_nothing_takes_few_queries_however_much_is_known(me):
    me.agree("I work as a beekeeper.")
    for text in ("I love jazz.", "I live in Tromsø.", "I play chess."):
        me.say("lena", text, day(0), "c")
    assert [queries_of_turn(me, minute) for minute in range(4)][-1] <= 37


def test_associations_answer_from_the_latest_lines_and_record_them_several_turns_at_a_time(me):
    me.say("lena", "The greenhouse pump leaks.", day(0), "c")
    assert me.call("GET", "/associations", companion="lena", term="greenhouse")["primed"] and not Event.objects.exists()
    lines = [{"role": "user", "text": "Pump parts?"}] * UNRECORDED_LINES
    me.call("POST", "/messages", {"conversation": "c", "companions": ["lena"], "messages": lines}, wait=True)
    assert Event.objects.count() == 1 + UNRECORDED_LINES


def test_a_turn_brings_memories_up_to_date_that_were_added_without_the_encoder(me, settings, encoder):
    me.say("lena", "Hello")
    settings.ENCODER = "none"
    me.call("POST", "/memories", {"text": "I keep bees"})
    settings.ENCODER = encoder.name
    me.say("lena", "Hello again")
    assert me.person.memories.get().encoder == encoder.name
