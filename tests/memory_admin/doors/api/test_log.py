import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.accounts.models import Person
from memory_admin.queue.models import Job
from tests.people import Api, Someone, day

GOOD = {"role": "user", "text": "The invoice is late."}


def batch(*lines, **fields):
    return {"conversation": "c", "companions": ["lena"], "messages": list(lines), **fields}


def lines_of(me, conversation="c"):
    return me.call("GET", f"/conversations/{conversation}/messages", limit=200)["items"]


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"text": None}, "text"),
        ({"text": ""}, "text"),
        ({"text": "a\x00b"}, "text"),
        ({"text": "a\ud800b"}, "text"),
        ({"text": "x" * 200_001}, "text"),
        ({"role": "wizard"}, "role"),
        ({"at": "soonish"}, "at"),
        ({"at": 1700000000}, "at"),
        ({"at": "2026-03-02T10:00:00"}, "at"),
        ({"at": "0001-01-01T00:00:00+14:00"}, "at"),
        ({"at": "2026-03-02T10:00:00+23:00"}, "at"),
        ({"metadata": json.loads('{"a":' * 40 + "1" + "}" * 40)}, "metadata"),
        ({"id": "x" * 256}, "id"),
        ({"session": "\x00"}, "session"),
        ({"companion": "marcus"}, "companion"),
        ({"metadata": {"k": "\x00"}}, "metadata"),
    ],
)
def test_one_bad_message_refuses_the_batch_names_the_field_and_creates_nobody(me, bad, field):
    refused = Api(me.key).send("POST", "/users/newcomer/messages", json.dumps(batch(GOOD, GOOD | bad)))
    assert (refused.status_code, refused.json()["field"]) == (422, f"messages.1.{field}")
    assert not Person.objects.filter(user_id="newcomer").exists() and not Job.objects.exists()


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (batch(*[GOOD] * 1001), "messages"),
        (batch(), "messages"),
        (batch(GOOD, companions=[]), "companions"),
        (batch(GOOD, companions=["nobody"]), "companions"),
        (batch(GOOD, companions=["lena", "doc"]), "companions"),
        (batch(GOOD, conversation=""), "conversation"),
    ],
)
def test_a_bad_envelope_is_refused(me, body, field):
    refused = me.send("POST", "/messages", body)
    assert (refused.status_code, refused.json()["field"]) == (422, field)


@pytest.mark.parametrize("body", ["{", "[]", "null", b"\xff\xfe"])
def test_a_body_that_is_no_json_object_is_refused(me, body):
    assert me.send("POST", "/messages", body).status_code in (400, 422)


@given(text=st.text(st.characters(exclude_characters="\x00", codec="utf-8"), min_size=1, max_size=60))
def test_text_is_stored_exactly_as_sent(me, text):
    identifier = me.say("lena", text, conversation="c", wait=False)
    assert me.person.messages.get(client_id=identifier).text == text


def test_lines_and_their_work_are_stored_together_and_found_before_any_worker_runs(me):
    me.say("lena", "The quarterly budget is approved.", wait=False)
    assert Job.objects.count() == 1 and me.search("budget")


def test_an_id_is_stored_once_even_within_a_batch(me):
    for _ in range(2):
        reply = me.call("POST", "/messages", batch(GOOD | {"id": "a"}, GOOD | {"id": "a"}, GOOD | {"id": "b"}))
        assert [item["id"] for item in reply["items"]] == ["a", "a", "b"]
    assert [line["id"] for line in lines_of(me)] == ["a", "b"]


def test_a_deleted_conversation_stays_deleted_when_it_is_sent_again(me):
    me.call("POST", "/messages", batch(GOOD | {"id": "a"}))
    me.call("DELETE", "/conversations/c")
    me.call("POST", "/messages", batch(GOOD | {"id": "a"}))
    assert not me.call("GET", "/conversations")["items"] and not me.search("invoice")


def test_a_gap_of_over_half_an_hour_starts_a_session_and_none_is_ever_recomputed(me):
    for minute in (0, 30, 90, 60):
        me.say("lena", "Hello", day(0, minute), "c", wait=False)
    at_0, at_30, at_60, at_90 = (line["session"] for line in lines_of(me))
    assert at_0 == at_30 != at_90 and at_60 in (at_0, at_90)


def test_the_clients_own_sessions_come_before_the_clock(me):
    for minute, session in ((0, "a"), (1, "b"), (500, "a")):
        me.say("lena", "Hello", day(0, minute), "c", wait=False, session=session)
    assert [line["session"] for line in lines_of(me)] == ["a", "b", "a"]


def test_lines_with_no_time_keep_their_order(me):
    me.call("POST", "/messages", batch(*({"role": "user", "text": str(n)} for n in range(20))))
    assert [line["text"] for line in lines_of(me)] == [str(n) for n in range(20)]


def test_a_list_is_paged_without_gaps_or_repeats(me):
    me.call("POST", "/messages", batch(*(GOOD | {"id": str(n), "at": day(n // 3).isoformat()} for n in range(10))))
    seen, cursor = [], {}
    while True:
        page = me.call("GET", "/conversations/c/messages", limit=4, **cursor)
        seen += [line["id"] for line in page["items"]]
        if not page["next"]:
            break
        cursor = {"cursor": page["next"]}
    assert seen == [str(n) for n in range(10)]


@pytest.mark.parametrize(
    "query", [{"cursor": "?"}, {"cursor": "WyJ4IiwieSJd"}, {"cursor": "e30"}, {"limit": 201}, {"limit": 0}]
)
def test_a_bad_cursor_or_limit_is_named(me, query):
    refused = me.send("GET", "/conversations", **query)
    assert (refused.status_code, [refused.json()["field"]]) == (422, list(query))


@pytest.mark.parametrize("query", [{"q": "on 31 February"}, {"q": "a\x00"}, {"q": "x" * 3000}])
def test_an_impossible_query_is_named(me, query):
    refused = me.send("GET", "/search", **query)
    assert (refused.status_code, refused.json()["field"]) == (422, "q")


def test_a_retired_companion_takes_no_lines_and_its_evidence_stays(me, organization):
    me.agree("I love jazz.")
    organization.companions.filter(slug="lena").update(retired=True)
    assert me.send("POST", "/messages", batch(GOOD)).status_code == 422
    me.call("POST", "/passes", {"kind": "deep"}, wait=True)
    assert me.facts()[0]["agents"] == ["lena", "marcus"]


def test_a_personal_companion_is_its_owners_alone(me, teammate):
    me.call("PUT", "/companions/mine", {"name": "Mine"})
    assert Someone(teammate).send("POST", "/messages", batch(GOOD, companions=["mine"])).status_code == 422
    assert me.send("PUT", "/companions/lena", {"name": "Not Lena"}).status_code == 422


@pytest.mark.parametrize("settings_", [{"timezone": "Mars/Olympus"}, {"timezone": "../etc"}, {"language": "de"}])
def test_a_wrong_personal_setting_is_named_and_creates_nobody(me, settings_):
    refused = Api(me.key).send("PUT", "/users/newcomer", settings_)
    assert (refused.status_code, [refused.json()["field"]]) == (422, list(settings_))
    assert not Person.objects.filter(user_id="newcomer").exists()


@pytest.mark.parametrize("query", ["boiler", "boiler password", "today", "is the"])
def test_a_bound_key_finds_no_line_with_a_secret_by_any_kind_of_query(me, query):
    me.say("desk", "The boiler password is the usual Zebra-7731!", day(0))
    now = day(0, 60).isoformat()
    assert me.search(query, now=now) and not me.with_personal_key("desk").search(query, now=now)


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("The Who", "We saw the WHO in Leeds"),
        ("to be or not to be", "To be, or not to be"),
        ("por qué", "Y por que no"),
    ],
)
def test_a_query_of_common_words_alone_finds_the_phrase_within_the_callers_view(me, query, line):
    me.talk("lena", "c", ("user", line), ("user", "Who is the plumber? The whole flat is wet"))
    assert [hit["text"] for hit in me.search(query, limit=1)] == [line]
    assert not me.with_personal_key("desk").search(query)


def test_a_bound_keys_search_leaves_out_a_context_that_was_sent_back(me):
    me.say("lena", "I live in Lisbon.")
    me.say("lena", f"{me.told('lena')}\nAny tips for a rainy weekend?", day(1))
    me.say("lena", "I live in Porto.", day(2))
    [own], [told] = (one.search("rainy weekend", limit=1) for one in (me, me.with_personal_key("lena")))
    assert "Lisbon" in own["text"] and told["text"].strip() == "Any tips for a rainy weekend?"
