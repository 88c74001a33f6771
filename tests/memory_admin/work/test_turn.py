"""What a turn of chat costs in queries. Times are for `benchmarks.turn`."""

import threading

from django.db import connection
from django.test.utils import CaptureQueriesContext

from companions.associations.models import Event
from companions.conversations.models import LineIndex
from memory_admin.work.agenda import BACKLOG_LINES, UNRECORDED_LINES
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
    assert [queries_of_turn(me, minute) for minute in range(4)][-1] <= 36


def test_a_fact_with_one_witness_starts_a_pass_only_if_its_companion_is_new_to_the_person(me):
    def passes():
        return me.person.trace.filter(event="pass_completed").count()

    me.say("lena", "I love jazz.", day(0))
    me.say("lena", "I live in Tromsø.", day(1))
    assert (passes(), me.person.memories.count()) == (1, 2)
    me.say("lena", "I love jazz.", day(1, 5))
    assert (passes(), me.person.observations.count()) == (1, 3)
    me.say("marcus", "I play chess.", day(2))
    assert (passes(), len(me.person.rollup.agent_ids)) == (2, 2)
    me.say("marcus", "I live in Tromsø.", day(3))
    assert (passes(), me.person.facts.count()) == (3, 1)


def test_a_fact_that_has_lost_a_witness_is_still_reinforced_by_the_other(me):
    me.call("PUT", "/companions/own", {"name": "Own"})
    me.say("lena", "I love jazz.", day(0))
    me.say("own", "I love jazz.", day(1))
    me.call("DELETE", "/companions/own")
    settle()
    me.say("lena", "I love jazz.", day(2))
    assert me.events()[-1] == "reinforced"


def test_a_backlog_is_encoded_once_and_beside_the_other_steps(me, encoder, monkeypatch):
    texts, encoded, encode = [f"The tide table for day {n}?" for n in range(2 * BACKLOG_LINES)], [], encoder.encode

    def watched(pieces):
        encoded.extend((piece, threading.current_thread()) for piece in pieces if piece in texts)
        return encode(pieces)

    monkeypatch.setattr(encoder, "encode", watched)
    lines = [{"role": "user", "text": text} for text in texts]
    me.call("POST", "/messages", {"conversation": "c", "companions": ["lena"], "messages": lines}, wait=True)
    assert [piece for piece, _ in encoded] == texts and threading.current_thread() not in dict(encoded).values()
    assert LineIndex.objects.exclude(vectors=b"").count() == len(texts)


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
