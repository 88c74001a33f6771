import pytest

from companions.accounts.locking import locked
from companions.conversations.cast import find_cast
from companions.conversations.log import Line, store_lines
from companions.language.llm import asking
from memory_admin.queue.jobs import request_work
from memory_admin.work import writing
from tests.people import day, settle
from tests.scripted_llm import Reply

PROFILE = "This person lives in Tromsø."
SUMMARY = "They went over paint, tiles and shelves for the kitchen."
KITCHEN = [
    f"Which {thing} would suit the kitchen best?" for thing in ["paint", "tiles", "shelves", "lamps", "taps", "stools"]
]


@pytest.fixture
def writer(llm):
    """A model that writes prose, and leaves extraction to the built-in rules. Gives its calls for one task."""

    def answer(call):
        return SUMMARY if "Summarize" in call.system else PROFILE if "paragraph" in call.system else "No JSON here."

    llm.otherwise = answer
    return lambda word: [call for call in llm.calls if word in call.system]


def talk(me, texts, companion="lena", **fields):
    lines = [{"role": "user", "text": text, **fields} for text in texts]
    me.call("POST", "/messages", {"conversation": "talk", "companions": [companion], "messages": lines}, wait=True)


def summary(me, companion="lena"):
    return [item["text"] for item in me.context(companion, "Hello!", "talk")["parts"]["summary"]]


def profile(me):
    found = me.call("GET", "/collective")["profile"]
    return {"version": found["version"], "text": found["text"]}


def test_the_profile_is_put_into_prose_from_active_facts_only(me, writer):
    me.say("lena", "I am allergic to peanuts.")
    me.agree("I live in Tromsø.")
    assert profile(me) == {"version": 1, "text": PROFILE}
    assert PROFILE in me.told("sofia")
    me.say("sofia", "I live in Tromsø.", day(5))
    [call] = writer("paragraph")
    assert "peanuts" not in call.everything
    me.forget("Tromsø")
    assert "Tromsø" not in me.told("sofia") + str(list(me.person.profiles.values()))


def test_a_profile_that_strays_leaves_the_list_and_is_not_asked_for_again(me, writer):
    me.agree("I live in Lisbon.")
    asked = len(writer("paragraph"))
    me.say("lena", "Hello")
    assert "Lisbon" in profile(me)["text"]
    assert len(writer("paragraph")) == asked > 0


def test_a_profile_is_written_after_an_outage(me, llm, writer, monkeypatch):
    monkeypatch.setattr(asking, "COOL_OFF", 0)
    answer, llm.otherwise = llm.otherwise, Reply(status=401)
    me.agree("I live in Tromsø.")
    assert profile(me)["text"] != PROFILE
    llm.otherwise = answer
    me.say("lena", "Hello")
    assert profile(me) == {"version": 1, "text": PROFILE}


@pytest.mark.parametrize("task", ["write_profile", "summarize"])
def test_prose_is_dropped_if_a_memory_is_deleted_while_it_is_written(me, writer, monkeypatch, task):
    def slow(*arguments):
        monkeypatch.undo()
        me.forget("Tromsø")
        return PROFILE

    monkeypatch.setattr(writing, task, slow)
    me.agree("I live in Tromsø.")
    talk(me, ["Tromsø is lovely in winter.", *KITCHEN[1:]])
    assert not me.memories()
    assert "Tromsø" not in str([*me.person.profiles.values("prose"), *me.person.summaries.values("prose")])


def test_a_summary_is_written_every_few_lines_and_later_lines_follow_it(me, writer):
    talk(me, KITCHEN[:5])
    assert not writer("Summarize")
    talk(me, KITCHEN[5:])
    assert summary(me) == [SUMMARY]
    talk(me, ["Yes.", "Did the plumber confirm Thursday, and is the plumber bringing copper pipes?"], role="companion")
    assert len(writer("Summarize")) == 1
    told = me.told("lena", conversation="talk")
    assert SUMMARY in told
    assert "plumber" in told


def test_prose_that_the_conversation_has_left_behind_is_not_told(me, writer, settings):
    talk(me, KITCHEN)
    settings.LLM_BASE_URL = ""
    talk(me, [f"Is ferry {number} to the islands running late?" for number in range(20)])
    assert SUMMARY not in summary(me)


def test_a_summary_is_written_without_withheld_off_record_or_secret_lines(me, writer):
    talk(me, ["I live in Tromsø.", "My password is hunter2!x"])
    me.forget("Tromsø")
    me.call("PUT", "", {"memory_enabled": False})
    talk(me, ["Is marzipan worth baking at home?"])
    me.call("PUT", "", {"memory_enabled": True})
    talk(me, KITCHEN)
    [call] = writer("Summarize")
    assert not [word for word in ("Tromsø", "hunter2", "marzipan") if word in call.everything]


def test_deleting_a_line_takes_the_prose_with_it(me, writer):
    talk(me, KITCHEN)
    me.call("DELETE", f"/messages/{me.person.messages.first().client_id}")
    assert SUMMARY not in summary(me)


def test_psychologists_and_imported_conversations_keep_their_picks(me, owner, writer):
    talk(me, KITCHEN, "doc")
    with locked(owner):
        lines = [Line("user", text) for text in KITCHEN]
        store_lines(owner, conversation="old", cast=find_cast(owner, ["lena"]), lines=lines, imported=True)
        request_work(owner, background=True)
    settle()
    assert not writer("Summarize")
    assert [(bool(one.picks), one.to_write) for one in owner.summaries.all()] == [(True, False)] * 2
