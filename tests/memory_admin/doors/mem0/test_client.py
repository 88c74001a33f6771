import pytest

from tests.memory_admin.doors.mem0.calls import add, listed, texts


def test_what_is_added_can_be_found_read_and_deleted_at_once(client, errors):
    metadata = {"source": "app", "nested": {"tags": ["é", 1, None]}}
    messages = [
        {"role": "system", "content": "I live in Oslo."},
        {"role": "user", "content": "I live in Lisbon. I love green tea."},
        {"role": "assistant", "content": "I am allergic to cats."},
    ]
    added = client.add(messages, user_id="a new/person", metadata=metadata)
    assert texts(added) == ["I live in Lisbon", "I love green tea"]
    assert client.client.get(f"/v1/event/{added['event_id']}/").json()["status"] == "SUCCEEDED"
    assert client.client.get("/v1/event/made-up/").status_code == 404

    [best] = client.search("Which city is home?", filters={"user_id": "a new/person"}, top_k=1)["results"]
    assert "Lisbon" in best["memory"] and 0 < best["score"] <= 1
    assert client.get(best["id"])["metadata"] == best["metadata"] == metadata
    assert [event["event"] for event in client.history(best["id"])] == ["ADD"]
    client.delete(best["id"])
    for missing in (best["id"], "a/b c"):
        with pytest.raises(errors.MemoryNotFoundError):
            client.get(missing)
    assert texts(client.get_all(filters={"user_id": "a new/person"})) == ["I love green tea"]


def test_someone_unknown_has_no_memories(client):
    assert client.search("tea", filters={"user_id": "nobody"}) == {"results": []}
    assert client.get_all(filters={"user_id": "nobody"})["count"] == 0


def test_without_inference_the_words_are_kept_as_they_are_and_are_no_evidence(client, ana, errors):
    for agent in ("lena", "marcus"):
        add(client, ana, "Prefers window seats", agent_id=agent, run_id="trip", infer=False)
    assert listed(client, ana, run_id="trip") == ["Prefers window seats"]
    assert ana.facts() == []
    with pytest.raises(errors.ValidationError):
        secret = [{"role": "user", "content": text} for text in ("Likes jazz", "My password is hunter2!x")]
        client.add(secret, user_id=ana.id, infer=False)
    assert ana.texts() == ["Prefers window seats"]


def test_a_new_agent_keeps_what_it_hears_to_itself(client, ana, api):
    memory = add(client, ana, "I live in Lisbon.", agent_id="Trip planner ✈")
    assert client.get(memory)["agent_id"] == "Trip planner ✈"
    assert listed(client, ana, agent_id="Trip planner ✈") == ["I live in Lisbon"]
    assert listed(client, ana, agent_id="lena") == listed(client, ana, agent_id="never-seen") == []
    assert [one["kind"] for one in api.get("/companions").json()["items"] if "✈" in one["name"]] == ["agent"]


def test_a_message_relayed_to_two_agents_in_one_run_has_one_witness(client, ana):
    for agent in ("desk", "travel"):
        add(client, ana, "I live in Lisbon.", agent_id=agent, run_id="r1")
        assert listed(client, ana, agent_id=agent, run_id="r1") == ["I live in Lisbon"]
    assert ana.facts() == []
    add(client, ana, "I live in Lisbon.", agent_id="travel", run_id="r2")
    assert [sorted(fact["agents"]) for fact in ana.facts()] == [["desk", "travel"]]


def test_a_growing_history_is_logged_once_and_brings_nothing_back(client, ana):
    history = [{"role": "user", "content": "I live in Tromsø."}, {"role": "assistant", "content": "Nice."}]
    client.delete(add(client, ana, history))
    client.add([*history, {"role": "user", "content": "I love green tea."}], filters={"user_id": ana.id})
    assert ana.log() == [["I live in Tromsø.", "Nice.", "I love green tea."]]
    assert listed(client, ana) == ["I love green tea"]
    add(client, ana, "I live in Tromsø.")
    assert "I live in Tromsø" in listed(client, ana)


def test_the_fact_said_last_is_the_only_result(client, ana):
    add(client, ana, "I live in Porto.", timestamp=1_700_000_000)
    assert client.add("I live in Lisbon.", user_id=ana.id, timestamp=1_600_000_000)["results"] == []
    assert listed(client, ana) == texts(client.search("live", filters={"user_id": ana.id})) == ["I live in Porto"]


def test_notes_leave_only_in_a_psychologists_view(client, ana, errors):
    note = ana.note("Walk every morning")["id"]
    assert listed(client, ana) == listed(client, ana, agent_id="lena") == []
    assert listed(client, ana, agent_id="psy-clara") == ["Walk every morning"]
    for call in (client.get, client.history, client.delete):
        with pytest.raises(errors.MemoryNotFoundError):
            call(note)


def test_with_the_switch_off_nothing_is_found_or_added(client, ana):
    add(client, ana, "I live in Lisbon.")
    ana.call("PUT", "", {"memory_enabled": False})
    assert client.search("Lisbon", filters={"user_id": ana.id})["results"] == []
    for infer in (True, False):
        assert client.add("I love green tea.", user_id=ana.id, infer=infer)["results"] == []
    assert listed(client, ana) == ["I live in Lisbon"]


def test_an_update_keeps_the_id_and_the_hearers_and_none_of_the_old_words(client, ana):
    add(client, ana, "I love green tea.")
    memory = add(client, ana, "I live in Tromsø.", agent_id="desk", run_id="r", metadata={"k": "v"})
    before = client.get(memory)
    updated = client.update(memory, text="I live in Bergen.")
    assert all(updated[name] == before[name] for name in ("id", "metadata", "agent_id", "run_id", "created_at"))
    assert listed(client, ana, agent_id="desk") == ["I live in Bergen"]
    assert listed(client, ana, agent_id="lena") == ["I love green tea"]
    history = client.history(memory)
    assert [event["event"] for event in history] == ["ADD", "UPDATE"] and "Tromsø" not in str(history)
    assert client.update(memory, metadata={"k": 2})["metadata"] == {"k": 2}
    assert client.update(memory, text="I love green tea.")["id"] == memory


def test_deleting_all_keeps_to_its_scope(client, ana, ben):
    add(client, ben, "I love jazz.", agent_id="desk", run_id="r1")
    add(client, ana, "I love jazz.", agent_id="desk", run_id="r1")
    add(client, ana, "I am allergic to peanuts.", agent_id="desk", run_id="r2")
    add(client, ana, "I work as a nurse.", agent_id="lena", run_id="r2")
    for agent in ("desk", "lena"):
        add(client, ana, "I live in Lisbon.", agent_id=agent)
    client.delete_all(user_id=ana.id, agent_id="never-seen")
    client.delete_all(user_id=ana.id, run_id="r1")
    assert listed(client, ana) == ["I am allergic to peanuts", "I work as a nurse", "I live in Lisbon"]
    assert "outside this scope: 1" in client.delete_all(filters={"user_id": ana.id, "agent_id": "desk"})["message"]
    assert listed(client, ana) == ["I work as a nurse", "I live in Lisbon"]
    client.delete_all(user_id=ana.id)
    assert (listed(client, ana), listed(client, ben)) == ([], ["I love jazz"])


def test_a_delete_with_no_scope_or_one_that_cannot_be_honoured_deletes_nothing(client, connect, ana):
    add(client, ana, "I love jazz.")
    scopes = [{}, {"user_id": "*"}, {"agent_id": ""}, {"app_id": "x"}, {"filters": "{"}, {"filters": "{}"}]
    scopes += [{"user_id": ana.id, "metadata": "{'k': 1}"}, {"user_id": ana.id, "run_id": "*"}]
    for caller in (client, connect(ana.key())):
        assert {caller.client.delete("/v1/memories/", params=scope).status_code for scope in scopes} == {400}
    assert listed(client, ana) == ["I love jazz"]


def test_filters_and_pages_are_honoured(client, ana):
    add(client, ana, "I love jazz.", metadata={"stars": 5}, timestamp=1_700_000_000, run_id="old")
    add(client, ana, "I live in Lisbon.", metadata={"stars": 2}, agent_id="desk")
    jazz, lisbon = ["I love jazz"], ["I live in Lisbon"]
    for condition, expected in [
        ({"created_at": {"gte": "2024-01-01"}}, lisbon),
        ({"created_at": {"lte": "2023-11-14"}}, jazz),
        ({"metadata": {"stars": {"gt": 3}}}, jazz),
        ({"categories": {"contains": "identity"}}, lisbon),
        ({"NOT": [{"run_id": "*"}]}, lisbon),
        ({"OR": [{"agent_id": "desk"}, {"keywords": "JAZZ"}]}, jazz + lisbon),
    ]:
        filters = {"AND": [{"user_id": ana.id}, condition]}
        assert texts(client.get_all(filters=filters)) == expected, condition
        assert sorted(texts(client.search("me", filters=filters, threshold=0))) == sorted(expected)
    second = client.get_all(filters={"user_id": ana.id}, page=2, page_size=1)
    assert (texts(second), second["count"], second["next"]) == (lisbon, 2, None) and "page=1" in second["previous"]


@pytest.mark.parametrize(
    "filters",
    [
        {"app_id": "x"},
        {"created_at": {"near": "2024-01-01"}},
        {"created_at": {"gte": "soon"}},
        {"OR": [{"user_id": "a"}, {"user_id": "b"}]},
        {"metadata": {"k": {"regex": "."}}},
    ],
)
def test_other_filters_are_refused(client, ana, errors, filters):
    with pytest.raises(errors.ValidationError):
        client.search("tea", filters={"user_id": ana.id, **filters})


def test_an_option_that_would_be_ignored_is_refused(client, ana, errors):
    with pytest.raises(errors.ValidationError, match="custom_instructions"):
        client.add("I love jazz.", user_id=ana.id, custom_instructions="Keep only food.")
    with pytest.raises(errors.ValidationError, match="user_id"):
        client.search("tea")


def test_a_personal_key_reaches_its_person_and_makes_no_agent(client, connect, ana, ben, errors):
    theirs = add(client, ben, "I love jazz.")
    own = connect(ana.key())
    own.add("I live in Lisbon.")
    assert texts(own.search("Lisbon")) == ["I live in Lisbon"]
    for refused in (lambda: own.get(theirs), lambda: own.get_all(filters={"user_id": ben.id})):
        with pytest.raises(errors.MemoryNotFoundError):
            refused()
    with pytest.raises(errors.AuthenticationError):
        own.add("I love tea.", agent_id="brand-new")


def test_a_bound_key_reads_and_deletes_only_its_companions_share(client, connect, ana, errors):
    hidden = add(client, ana, "I love jazz.", agent_id="lena")
    desk = connect(ana.key("desk"))
    desk.add("I live in Lisbon.")
    assert listed(desk, ana) == ["I live in Lisbon"]
    with pytest.raises(errors.MemoryNotFoundError):
        desk.update(hidden, text="I love pop.")
    with pytest.raises(errors.AuthenticationError):
        listed(desk, ana, agent_id="lena")
    desk.delete_all(user_id=ana.id)
    assert ana.texts() == ["I love jazz"]


def test_a_bound_key_updates_nothing_and_is_not_shown_another_agents_metadata(client, connect, ana, errors):
    add(client, ana, "I love jazz.", agent_id="lena")
    memory = add(client, ana, "I love jazz.", agent_id="desk", metadata={"ticket": 7})
    lena = connect(ana.key("lena"))
    for change in ({"text": "I love blues."}, {"metadata": {"ticket": 8}}):
        with pytest.raises(errors.AuthenticationError):
            lena.update(memory, **change)
    assert lena.get(memory)["metadata"] is None
    assert (client.get(memory)["memory"], client.get(memory)["metadata"]) == ("I love jazz.", {"ticket": 7})


def test_an_update_leaves_a_sensitive_memory_sensitive(client, ana):
    memory = ana.call("POST", "/memories", {"text": "I live in Graz", "category": "sensitive"})
    client.update(memory["id"], text="I live in Linz")
    assert ana.memory("Linz")["category"] == "sensitive"


@pytest.mark.parametrize(
    "shape", [str, lambda text: {"type": "text", "text": text}, lambda text: [{"type": "text", "text": text}]]
)
def test_content_is_read_in_each_of_its_shapes_and_the_calling_tool_may_name_itself(client, ana, shape):
    client.add([{"role": "user", "content": shape("I love jazz.")}], user_id=ana.id, source="CLI")
    assert ana.texts() == ["I love jazz"]


def test_a_wrong_key_fails_in_the_constructor(connect):
    with pytest.raises(ValueError, match="API key"):
        connect("wrong")
