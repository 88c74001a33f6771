import pytest

from companions.accounts.keys import issue_key
from tests.people import Someone, day

WORKSHOP = ["engine cylinder", "piano melody", "engine piano"]
TEA = {"companion": "lena", "term": "tea", "other": "calm"}
DECLARATIONS = "/associations/declarations"


def say(me, texts, companion="lena"):
    lines = [{"role": "user", "text": text} for text in texts]
    me.call("POST", "/messages", {"conversation": companion, "companions": [companion], "messages": lines})


def ask(caller, term, companion="lena", **query):
    return caller.call("GET", "/associations", companion=companion, term=term, **query)


def test_an_answer_tells_observed_from_inferred_and_shows_the_path(me):
    say(me, WORKSHOP)
    answer = ask(me, "Cylinders", other="melody")
    assert (answer["term"], answer["primed"], answer["confidence"]) == ("cylinder", ["engine", "piano", "melody"], 0.5)
    assert [link["inferred"] for link in answer["links"]] == [False, True, True]
    assert [(hop["word"], hop["via"]) for hop in answer["path"]] == [
        ("cylinder", ""),
        ("engine", "context"),
        ("piano", "bridge"),
        ("melody", "context"),
    ]


@pytest.mark.parametrize("term", ["zeppelin", "and", "", "🙂", "%_\\"])
def test_an_unknown_term_gets_an_empty_answer(me, term):
    say(me, WORKSHOP)
    answer = ask(me, term, other="engine")
    assert (answer["term"], answer["primed"], answer["confidence"]) == (None, [], 0)


@pytest.mark.parametrize(
    "query", [{"term": "x" * 201}, {"term": "a\x00b"}, {"other": "x" * 201}, {"limit": 0}, {"limit": 201}]
)
def test_bad_input_names_its_field(me, query):
    response = me.send("GET", "/associations", **{"companion": "lena", "term": "sun"} | query)
    assert (response.status_code, [response.json()["field"]]) == (422, list(query))


def test_what_faded_is_in_the_dormant_history_and_the_counts(me):
    say(me, ["sun mass", *["rain coat"] * 330])
    answer = ask(me, "sun", other="mass")
    assert (answer["primed"], answer["confidence"]) == ([], 0)
    assert answer["dormant"] == [{"word": "mass", "repetitions": 1, "lines_ago": 330, "lapses": 1}]
    counts = me.call("GET", "/associations/counts", companion="lena")
    assert [counts[name] for name in ("lines", "terms", "links", "bridges", "dormant")] == [331, 4, 1, 0, 1]


def test_a_relation_is_declared_listed_and_taken_back(me):
    declared = me.call("POST", DECLARATIONS, TEA)
    assert me.call("GET", DECLARATIONS, companion="lena")["items"] == [declared]
    assert ask(me, "calm")["links"][0]["declared"] and ask(me, "calm", "marcus")["primed"] == []
    me.call("DELETE", f"{DECLARATIONS}/{declared['id']}")
    assert ask(me, "calm")["primed"] == []


def test_nobody_else_reads_or_deletes_them(me, teammate, stranger):
    declared = me.call("POST", DECLARATIONS, TEA)
    assert Someone(teammate).send("DELETE", f"{DECLARATIONS}/{declared['id']}").status_code == 404
    for key in (Someone(teammate).with_personal_key().key, issue_key(stranger.organization)[1]):
        assert Someone(me.person, key).send("GET", "/associations", companion="lena", term="tea").status_code == 404


def test_a_bound_key_gets_its_own_companion_only_and_nothing_with_the_switch_off(me):
    me.call("POST", DECLARATIONS, TEA)
    elsewhere = me.call("POST", DECLARATIONS, TEA | {"companion": "marcus"})
    bound = me.with_personal_key("lena")
    assert ask(bound, "tea")["primed"] == ["calm"]
    assert bound.send("GET", "/associations", companion="marcus", term="tea").status_code == 403
    assert bound.send("DELETE", f"{DECLARATIONS}/{elsewhere['id']}").status_code == 404
    me.call("PUT", "", {"memory_enabled": False})
    assert ask(bound, "tea")["primed"] == bound.call("GET", DECLARATIONS, companion="lena")["items"] == []
    assert bound.call("GET", "/associations/counts", companion="lena")["commonest"] == []
    assert ask(me, "tea")["primed"] == ["calm"]


def test_a_deleted_memory_takes_its_words_out_of_associations_and_declarations(me):
    me.say("lena", "I live in Tromsø.")
    me.say("lena", "engine cylinder")
    me.call("POST", DECLARATIONS, TEA | {"other": "Tromsø"})
    assert ask(me, "Tromsø")["primed"]
    me.forget("Tromsø")
    assert ask(me, "Tromsø")["term"] is None and ask(me, "engine")["primed"] == ["cylinder"]


def test_a_bound_key_is_listed_no_declaration_with_the_words_of_a_replaced_memory(me):
    me.say("lena", "I live in Tromsø.", day(0))
    me.say("lena", "I live in Porto.", day(1))
    for term, other in [("Tromsø", "fjord"), ("aurora", "Tromsø"), ("Porto", "wine")]:
        me.call(
            "POST",
            "/associations/declarations",
            {"companion": "lena", "kind": "relation", "term": term, "other": other},
        )
    listed = [
        who.call("GET", "/associations/declarations", companion="lena")["items"]
        for who in (me, me.with_personal_key("lena"))
    ]
    assert [len(items) for items in listed] == [3, 1]


def test_a_bound_key_is_shown_no_path_through_a_replaced_memory(me):
    me.say("lena", "I live in Tromsø.", day(0))
    me.say("lena", "I live in Porto.", day(1))
    say(me, ["Tromsø fjord", "piano melody", "Tromsø piano"])
    assert "tromsø" in str(ask(me, "fjord", other="melody")["path"])
    assert "tromsø" not in str(ask(me.with_personal_key("lena"), "fjord", other="melody"))


def test_a_psychologist_has_none_for_anyone(me):
    say(me, ["insomnia violin"], companion="doc")
    for caller in (me, me.with_personal_key("doc")):
        assert ask(caller, "insomnia", "doc", other="violin")["confidence"] == 0
        assert caller.call("GET", "/associations/counts", companion="doc")["terms"] == 0


def test_the_subjects_of_a_chat_come_before_its_small_talk(me):
    say(me, ["I think the kayak is awesome", "I think so, I guess", "you know I think the kayak needs a rudder"])
    assert me.call("GET", "/associations/counts", companion="lena")["commonest"] == ["kayak", "rudder"]
    assert ask(me, "you know the kayak")["primed"] == ["rudder"]


def test_a_context_is_primed_only_when_asked_and_only_where_the_companion_may_be_told(me):
    me.call("POST", DECLARATIONS, TEA)

    def primed(**fields):
        return [item["text"] for item in me.context("lena", "some tea", **fields)["parts"]["associations"]]

    assert (primed(), primed(priming=True), primed(priming=True, companions=["lena", "marcus"])) == ([], ["calm"], [])
    me.call("PUT", "", {"memory_enabled": False})
    assert primed(priming=True) == []


def test_a_conversation_teaches_none_while_it_is_marked_as_a_story(me):
    say(me, ["dragon castle"] * 40)
    assert ask(me, "dragon")["primed"] == ["castle"]
    me.call("PUT", "/conversations/lena/fiction", {"fiction": True})
    say(me, ["dragon treasure"])
    assert ask(me, "dragon")["term"] is None
    me.call("PUT", "/conversations/lena/fiction", {"fiction": False})
    assert [link["strength"] for link in ask(me, "dragon")["links"]] == [40, 1]
