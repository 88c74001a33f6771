import uuid

import pytest

from tests.memory_admin.doors.mem0.calls import add, listed


def names(client, kind):
    return [one["name"] for one in client.users()["results"] if one["type"] == kind]


def test_users_are_listed_and_deleted_as_far_as_the_key_reaches(client, connect, api, ana, ben, errors):
    odd = "a/b %2F é"
    client.add("I love jazz.", user_id=odd)
    assert {odd, ana.id, ben.id} <= set(names(client, "user")) and "desk" in names(client, "agent")
    own, bound = connect(ana.key()), connect(ana.key("desk"))
    assert names(own, "user") == names(bound, "user") == [ana.id] and names(bound, "agent") == ["desk"]
    for caller, user_id in [(own, ben.id), (own, "nobody"), (bound, ana.id)]:
        with pytest.raises(errors.AuthenticationError):
            caller.delete_users(user_id=user_id)

    client.delete_users(user_id=odd)
    own.delete_users(user_id=ana.id)
    assert {odd, ana.id, ben.id} & set(names(client, "user")) == {ben.id}
    assert api.get(f"/users/{ana.id}").status_code == 404


def test_what_is_not_offered_is_refused_in_words_and_deletes_nothing(client, connect, ana, errors):
    memory = add(client, ana, "I love jazz.", agent_id="desk", run_id="r")
    for caller in (client, connect(ana.key())):
        for call, said in [
            (caller.reset, "reset"),
            (caller.delete_users, "Nothing was deleted"),
            (lambda caller=caller: caller.delete_users(agent_id="desk"), "delete_all"),
            (lambda caller=caller: caller.delete_users(run_id="r"), "delete_all"),
            (lambda caller=caller: caller.feedback(memory, "POSITIVE"), "not supported"),
            (lambda caller=caller: caller.get_profile(ana.id), "not supported"),
            (lambda caller=caller: caller.delete_webhook(1), "not supported"),
            (caller.get_summary, "not supported"),
            (caller.project.get, "not supported"),
        ]:
            with pytest.raises(errors.ValidationError, match=said):
                call()
    assert listed(client, ana) == ["I love jazz"]


def test_a_batch_changes_and_deletes_the_memories_of_several_people(client, ana, ben):
    jazz, tea = add(client, ana, "I love jazz."), add(client, ana, "I love green tea.")
    home = add(client, ben, "I live in Lisbon.", run_id="r")
    client.batch_update(
        [
            {"memory_id": jazz, "text": "I love opera."},
            {"memory_id": tea, "metadata": {"k": 1}},
            {"memory_id": home, "text": "I live in Graz."},
        ]
    )
    assert client.get(jazz)["memory"] == "I love opera." and client.get(tea)["metadata"] == {"k": 1}
    assert listed(client, ben, run_id="r") == ["I live in Graz"]
    assert "2" in client.batch_delete([{"memory_id": one} for one in (jazz, home, home)])["message"]
    assert (ana.texts(), ben.texts()) == (["I love green tea"], [])


def test_a_batch_with_one_fault_does_nothing_and_names_it(client, connect, ana, ben, errors):
    jazz, tea = add(client, ana, "I love jazz."), add(client, ana, "I love green tea.")
    theirs, own = add(client, ben, "I love jazz."), connect(ana.key())
    unknown = [{"memory_id": one} for one in (theirs, str(uuid.uuid4()), "nonsense")]
    faults = [{"text": "My password is hunter2!x"}, {"text": " "}, {"expiration_date": "soon"}, {"colour": "red"}]
    for fault in [*unknown, {"memory_id": jazz}, *({"memory_id": tea, **one} for one in faults)]:
        with pytest.raises(errors.ValidationError, match="memories.1."):
            own.batch_update([{"memory_id": jazz, "text": "I love opera."}, fault])
    for fault in unknown:
        with pytest.raises(errors.ValidationError, match="memories.1.memory_id"):
            own.batch_delete([{"memory_id": jazz}, fault])
    with pytest.raises(errors.AuthenticationError):
        connect(ana.key("lena")).batch_update([{"memory_id": jazz, "text": "I love opera."}])
    with pytest.raises(errors.ValidationError):
        connect(ana.key("desk")).batch_delete([{"memory_id": jazz}])
    assert (ana.texts(), ben.texts()) == (["I love jazz", "I love green tea"], ["I love jazz"])


def test_an_id_still_deletes_its_memory_once_that_was_replaced(client, ana):
    first, second = add(client, ana, "I live in Lisbon."), add(client, ana, "I live in Porto.")
    add(client, ana, "I live in Graz.")
    client.delete(first)
    client.batch_delete([{"memory_id": second}])
    assert [one["text"] for one in ana.call("GET", "/memories")["items"]] == ["I live in Graz."]
