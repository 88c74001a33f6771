import pytest

from memory_admin.context import openers
from tests.scripted_llm import Reply

OPENER = "Hi! Made anything lovely as a glassblower lately?"


@pytest.fixture
def known(me):
    me.say("lena", "I work as a glassblower. Is marzipan worth baking?")
    me.say("lena", "I have type 1 diabetes.")
    me.say("desk", "I live in Tromsø.")
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Walk after dinner", "consent": True})


def opener(me, companion="marcus"):
    return me.call("POST", "/openers", {"companion": companion})["text"]


def test_the_model_gets_only_memories_that_the_companion_may_bring_up(me, known, llm):
    llm.otherwise = OPENER
    assert opener(me) == OPENER
    [call] = llm.calls
    assert "glassblower" in call.said
    assert not [word for word in ("marzipan", "diabetes", "Tromsø", "Walk") if word in call.everything]
    opener(me, "doc")
    assert "Walk after dinner" in llm.calls[1].said


@pytest.mark.parametrize("answer", [Reply(status=500), "How was your trip to Venice?"])
def test_a_failure_or_an_invention_gives_the_template(me, known, llm, answer):
    llm.otherwise = answer
    assert opener(me).startswith("Hello! I remember you saying")
    assert len(llm.calls) == 1


def test_a_memory_deleted_meanwhile_is_not_brought_up(me, known, llm, monkeypatch):
    monkeypatch.setattr(openers, "write_first", lambda *_, **__: me.forget("glassblower") or OPENER)
    assert "glassblower" not in opener(me)
