"""Expiry, reference dates, and what else keeps a memory from being found."""

from datetime import UTC, datetime

import pytest

from companions.accounts.locking import locked
from companions.language.facts.frames import Claim, Frame
from companions.language.facts.relations import OFF_LIMITS
from companions.memories.notebook import change_memories
from tests.memory_admin.doors.mem0.calls import add, listed, texts


def found(client, person, query, filters=None, **options):
    return texts(client.search(query, filters={"user_id": person.id, **(filters or {})}, **options))


def at(month, day):
    return int(datetime(2024, month, day, 9, tzinfo=UTC).timestamp())


@pytest.mark.parametrize("infer", [True, False])
def test_a_memory_is_given_through_its_expiration_date_and_then_only_on_request(client, ana, infer):
    jazz = ["I love jazz"]
    memory = add(client, ana, "I love jazz.", agent_id="desk", expiration_date="2024-03-10", infer=infer)
    assert client.get(memory)["expiration_date"] == "2024-03-10"
    for filters in ({}, {"agent_id": "desk"}):
        assert listed(client, ana, **filters) == found(client, ana, "jazz", filters) == []
        assert found(client, ana, "jazz", filters, reference_date="2024-03-10") == jazz
        assert found(client, ana, "jazz", filters, reference_date="2024-03-11") == []
        assert found(client, ana, "jazz", filters, show_expired=True) == jazz
        assert texts(client.get_all(filters={"user_id": ana.id, **filters}, show_expired=True)) == jazz

    assert client.update(memory, expiration_date="2190-01-01")["expiration_date"] == "2190-01-01"
    assert client.update(memory, text="I love opera.")["expiration_date"] == "2190-01-01"
    assert client.update(memory, expiration_date=None)["expiration_date"] is None
    assert listed(client, ana) == ["I love opera"]


@pytest.mark.parametrize("infer", [True, False])
def test_an_expiration_date_never_cuts_short_what_lasts_or_what_another_heard(client, connect, ana, infer):
    lasting = add(client, ana, "I love jazz.", agent_id="desk")
    shared = add(client, ana, "I live in Lisbon.", agent_id="lena", expiration_date="2190-01-01")
    own = add(client, ana, "I love green tea.", agent_id="desk", expiration_date="2190-01-01")
    said = [{"role": "user", "content": text} for text in ("I live in Lisbon.", "I love green tea.", "I love jazz.")]
    connect(ana.key("desk")).add(said, run_id="again", expiration_date="2180-01-01", infer=infer)
    assert [client.get(one)["expiration_date"] for one in (lasting, shared, own)] == [None, "2190-01-01", "2180-01-01"]


def test_what_is_said_again_after_it_expired_is_told_again(client, ana):
    add(client, ana, "I love jazz.", expiration_date="2024-03-10")
    add(client, ana, "I love jazz.")
    assert listed(client, ana) == ["I love jazz"]


def test_a_time_that_cannot_be_read_is_named_and_stores_nothing(client, ana, errors):
    for value in ("soon", "2030-02-30", "9999-12-31", "2199-12-31", "", True, [], 1e30):
        with pytest.raises(errors.ValidationError, match="expiration_date"):
            client.add("I love jazz.", user_id=ana.id, expiration_date=value)
    for value in ("soon", "0001-01-01", "9" * 30, {}):
        with pytest.raises(errors.ValidationError, match="reference_date"):
            found(client, ana, "jazz", reference_date=value)
    assert ana.log() == []


def test_a_time_phrase_is_read_as_of_the_reference_date(client, ana):
    add(client, ana, "I love jazz.", timestamp=at(3, 5))
    add(client, ana, "I love opera.", timestamp=at(4, 2))
    add(client, ana, "I am allergic to peanuts.", timestamp=at(1, 2))
    for date, first in [("2024-03-12", "I love jazz"), (at(4, 9), "I love opera"), (str(at(4, 9)), "I love opera")]:
        assert found(client, ana, "What did I say last week?", reference_date=date) == [first]
        assert found(client, ana, "Which music did I mention last week?", reference_date=date)[0] == first
    assert found(client, ana, "Which food must I avoid today?", reference_date="2024-04-02")[0].endswith("peanuts")
    assert found(client, ana, "jazz on 31 February")[0] == "I love jazz"


def test_a_subject_that_is_not_to_be_brought_up_is_listed_but_not_found(me):
    for text in ("I am allergic to peanuts.", "I love jazz.", "No peanut talk"):
        me.call("POST", "/memories", {"text": text})
    with locked(person := me.person):
        avoiding = Frame(claims=(Claim(OFF_LIMITS, words="peanuts"),)).to_json()
        change_memories(person, [person.memories.latest("pk").pk], frame=avoiding)

    def given(path, **more):
        body = {"filters": {"user_id": person.user_id}, **more}
        return set(texts(me.client.post(f"/mem0/v3/memories/{path}", body, "application/json").json()))

    assert given("") - given("search/", query="peanuts", threshold=0) == {"I am allergic to peanuts"}


def test_a_story_needs_a_run_of_its_own_and_teaches_nothing_even_when_relayed(client, ana, errors):
    for options in ({}, {"run_id": "tale", "infer": False}):
        with pytest.raises(errors.ValidationError, match="story"):
            client.add("I live in Gondor.", user_id=ana.id, fiction=True, **options)
    add(client, ana, "I live in Lisbon.", agent_id="desk", run_id="tale")
    for text, options in [("I live in Lisbon.", {"fiction": True}), ("I work as a blacksmith.", {})]:
        assert client.add(text, user_id=ana.id, agent_id="travel", run_id="tale", **options)["results"] == []
    assert listed(client, ana, agent_id="travel") == []
