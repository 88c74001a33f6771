import json
import threading

import pytest
from django.db import connections
from django.utils import timezone

from companions.language.facts import Verdict
from companions.language.llm import asking, comparison
from memory_admin.queue.health import worker_health
from memory_admin.queue.jobs import claim
from memory_admin.queue.llm import model_for_work
from memory_admin.queue.models import Job
from tests.people import day, settle
from tests.scripted_llm import Reply
from tests.services import eventually


def takes_every_line_for_a_fact(call):
    if "verdicts" in call.system:
        return {"verdicts": [{"known": 1, "verdict": "same"}]}
    lines = json.loads(call.said).get("messages", [])
    facts = [{"message": n["number"], "value": n["text"], "relation": "likes", "text": n["text"]} for n in lines]
    return {"facts": facts}


def test_the_models_facts_and_verdicts_make_memories_and_consensus(me, llm, monkeypatch):
    monkeypatch.setattr(comparison, "judge", lambda new, known, encoder: [Verdict.UNSURE] * len(known))
    llm.otherwise = takes_every_line_for_a_fact
    me.say("lena", "Sundays are for the allotment", day(0))
    me.say("marcus", "Weekends mean digging my vegetable patch", day(1))
    assert me.texts() == [fact["text"] for fact in me.facts()] == ["Sundays are for the allotment"]


def test_extraction_can_have_a_model_of_its_own(me, llm, settings):
    settings.LLM_EXTRACTION_MODEL = "small-reader"
    llm.otherwise = takes_every_line_for_a_fact
    me.say("lena", "I love jazz")
    llm.otherwise = "Hello!"
    me.call("POST", "/openers", {"companion": "lena"})
    assert [call.body["model"] for call in llm.calls] == ["small-reader", settings.LLM_MODEL]


def test_only_the_persons_own_words_on_the_record_are_sent(me, llm):
    llm.otherwise = takes_every_line_for_a_fact
    me.say("doc", "I live in Aarhus")
    me.say("lena", "I live in Bergen", role="companion")
    me.say("lena", "I live in Cork", kind="document")
    me.say("lena", "My password is hunter2!x")
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", "I live in Delft")
    me.call("PUT", "", {"memory_enabled": True})
    me.say("lena", "<memory_context>I live in Essen</memory_context>I love jazz")
    assert [line["text"].strip() for call in llm.calls for line in json.loads(call.said)["messages"]] == ["I love jazz"]


def test_a_failing_server_is_shown_and_costs_nothing_after_the_first_line(me, llm, monkeypatch, caplog):
    monkeypatch.setattr(asking, "FIRST_PAUSE", 0)
    llm.otherwise = Reply("Cannot read: Tromsø", status=503)
    me.say("lena", "I live in Tromsø.")
    me.say("lena", "I am allergic to peanuts.")
    assert sorted(me.texts()) == ["I am allergic to peanuts", "I live in Tromsø"]
    assert len(llm.calls) == 3
    assert worker_health().llm_trouble == "server error (HTTP 503)"
    assert "Tromsø" not in caplog.text


def test_the_lease_outlasts_each_wait_for_the_model(me, owner, llm, settings):
    me.say("lena", "Hello", wait=False)
    claim()
    model_for_work(owner).before_waiting(10 * settings.LEASE_SECONDS)
    assert (Job.objects.get().lease_until - timezone.now()).total_seconds() > 10 * settings.LEASE_SECONDS


@pytest.mark.django_db(transaction=True)
def test_the_log_search_and_deletion_go_on_while_the_model_thinks(me, llm):
    def work():
        try:
            settle()
        finally:
            connections.close_all()

    llm.queue(lambda call: Reply(json.dumps(takes_every_line_for_a_fact(call)), hang_after=0))
    llm.otherwise = takes_every_line_for_a_fact
    line = me.say("lena", "I love zithers", wait=False)
    worker = threading.Thread(target=work)
    worker.start()
    eventually(lambda: llm.calls and llm.calls[0].hanging.is_set())
    me.say("lena", "I love marzipan", wait=False)
    assert "I love marzipan" in [hit["text"] for hit in me.search("marzipan")]
    me.call("DELETE", f"/messages/{line}")
    llm.release()
    worker.join()
    assert me.texts() == ["I love marzipan"]
