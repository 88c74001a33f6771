"""The table "Who is told what", row by row."""

import pytest

from tests.people import day, settle

LADDER = "Ugh, the thunderstorm just knocked over the ladder."
ABOUT_IT = "What happened with the ladder?"


def who_knows(me, word, question="Hello!"):
    return {slug for slug in ("lena", "marcus", "desk", "travel", "doc") if word in me.told(slug, question)}


@pytest.mark.parametrize(
    ("heard_by", "known_to"),
    [
        (["lena"], {"lena", "marcus", "doc"}),
        (["desk"], {"desk"}),
        (["lena+desk"], {"lena", "marcus", "desk", "doc"}),
        (["desk+travel"], {"desk", "travel"}),
        (["desk", "travel"], {"lena", "marcus", "desk", "travel", "doc"}),
        (["doc"], set()),
    ],
)
def test_a_memory_reaches_those_whom_the_table_names(me, heard_by, known_to):
    for number, cast in enumerate(heard_by):
        me.say(cast, "I live in Tromsø.", day(number))
    assert who_knows(me, "Tromsø", "Where do I live?") == known_to


def test_a_memory_added_by_hand_counts_as_heard_by_a_companion(me):
    me.call("POST", "/memories", {"text": "I live in Tromsø."})
    assert who_knows(me, "Tromsø") == {"lena", "marcus", "doc"}


def test_notes_are_for_psychologists(me):
    me.call("POST", "/notes", {"companion": "doc", "kind": "helps", "text": "Cold water swims", "consent": True})
    assert who_knows(me, "swims", "What helps me?") == {"doc"}
    assert "swims" in me.call("POST", "/openers", {"companion": "doc"})["text"]
    assert "swims" not in me.call("POST", "/openers", {"companion": "lena"})["text"]


def test_a_fact_that_returns_to_an_agent_alone_is_not_told_to_who_heard_it_before(me):
    me.say("lena", "I live in Tromsø.", day(0))
    me.say("lena", "I live in Porto.", day(1))
    me.say("desk", "I live in Tromsø.", day(2))
    assert "Tromsø" in me.told("desk") and "Tromsø" not in me.told("marcus")


def test_a_replaced_memory_is_told_to_nobody_not_even_as_a_line(me):
    me.say("lena", "I live in Tromsø.", day(0), "home")
    me.say("desk", "I moved to Porto.", day(1))
    assert "troms" not in me.told("lena", "Where do I live?", "home").lower()


def test_a_group_gets_a_memory_only_if_every_member_may_have_it(me):
    me.say("lena", "I live in Tromsø.")
    assert "Tromsø" in me.told("lena", companions=["lena", "marcus"])
    assert "Tromsø" not in me.told("lena", companions=["lena", "desk"])
    me.say("lena+desk", "Hello you two!", day(1), "mixed")
    assert "Tromsø" not in me.told("lena", conversation="mixed")


@pytest.mark.parametrize(("slug", "recalls"), [("lena", True), ("desk", True), ("doc", False)])
def test_lines_of_other_conversations_are_for_the_companion_who_was_there(me, slug, recalls):
    me.say(slug, LADDER, conversation="evening")
    assert who_knows(me, "thunderstorm", ABOUT_IT) == ({slug} if recalls else set())
    assert "thunderstorm" in me.told(slug, ABOUT_IT, "evening")


def test_a_group_chat_is_sealed_both_ways(me):
    me.say("lena+marcus", LADDER, day(0), "group")
    me.say("lena", "Ugh, the hailstones just dented the ladder.", day(1))
    assert who_knows(me, "thunderstorm", ABOUT_IT) == set()
    in_group = me.told("lena", ABOUT_IT, "group")
    assert "thunderstorm" in in_group and "hailstones" not in in_group


def test_what_is_said_with_the_switch_off_never_leaves_its_conversation(me):
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", LADDER, conversation="private")
    assert "thunderstorm" in me.told("lena", ABOUT_IT, "private")
    me.call("PUT", "", {"memory_enabled": True})
    assert who_knows(me, "thunderstorm", ABOUT_IT) == set()
    assert "thunderstorm" in me.told("lena", ABOUT_IT, "private") and me.search("thunderstorm")


def test_with_the_switch_off_an_opener_remembers_nothing(me):
    me.say("lena", "I work as a beekeeper.")
    me.call("PUT", "", {"memory_enabled": False})
    assert "beekeeper" not in me.call("POST", "/openers", {"companion": "lena"})["text"]


def test_an_opener_never_brings_up_something_sensitive(me):
    me.say("lena", "I have diabetes.")
    assert me.memories() and "diabetes" not in me.call("POST", "/openers", {"companion": "lena"})["text"]


def test_a_bound_key_gets_its_companions_view_and_nothing_else(me):
    me.say("lena", "I live in Tromsø.", day(0))
    me.say("desk", "I work as a beekeeper.", day(1))
    desk = me.with_personal_key("desk")
    assert desk.texts(None) == ["I work as a beekeeper"]
    assert desk.search("beekeeper") and not desk.search("Tromsø")
    assert desk.send("DELETE", f"/memories/{me.memory('Tromsø')['id']}").status_code == 404
    for cast in (["lena"], ["desk", "lena"]):
        body = {"conversation": "c", "companions": cast, "messages": [{"role": "user", "text": "Hi"}]}
        assert desk.send("POST", "/messages", body).status_code == 403
    assert desk.send("POST", "/context", {"companion": "lena", "conversation": "c", "text": "Hi"}).status_code == 403


def test_a_companions_echo_of_a_replaced_memory_is_not_told_either(me):
    me.say("lena", "I live in Tromsø.", day(0), "home")
    me.say("lena", "So you live in Tromsø, how lovely!", day(0, 1), "home", role="companion")
    me.say("desk", "I moved to Porto.", day(1))
    assert "Tromsø" not in me.told("lena", "Where do I live?", "home")


def test_a_one_to_one_conversation_cannot_be_asked_for_as_a_group(me):
    me.say("lena", LADDER, conversation="evening")
    body = {"companion": "lena", "conversation": "evening", "companions": ["lena", "marcus"], "text": ABOUT_IT}
    assert me.send("POST", "/context", body).status_code == 422


def test_what_an_agent_attached_to_a_shared_memory_stays_with_it(me):
    me.say("lena", "I love jazz.", day(0))
    me.say("desk", "I love jazz.", day(1), metadata={"ticket": 7})
    seen = {slug: me.with_personal_key(slug).memories()[0]["metadata"] for slug in ("desk", "marcus")}
    assert seen == {"desk": {"ticket": 7}, "marcus": None}


def test_a_replaced_fact_is_not_recalled_from_a_companions_own_words(me):
    me.say("lena", "I live in Lisbon.", day(0))
    me.talk("marcus", "m", ("user", "Any plans?"), ("marcus", "You live in Lisbon, so take the tram."), at=day(1))
    assert "tram" in me.told("marcus", "Where do I live? Is there a tram?")
    me.say("lena", "I live in Porto.", day(2))
    assert "Lisbon" not in me.told("marcus", "Where do I live? Is there a tram?")


def test_the_echo_of_a_replaced_fact_stays_hidden_when_its_source_is_deleted(me):
    source, _ = me.talk("lena", "c", ("user", "I live in Lisbon."), ("lena", "Lisbon is lovely!"))
    me.say("marcus", "I live in Porto.", day(2))
    me.call("DELETE", f"/messages/{source}")
    settle()
    assert "Lisbon" not in me.told("lena", "Which place is lovely?")


def test_a_bound_key_is_not_primed_with_a_replaced_fact(me):
    me.say("lena", "I live in Lisbon.", day(0))
    me.say("desk", "I live in Porto.", day(2))
    for caller, told in ((me, True), (me.with_personal_key("lena"), False)):
        assert ("lisbon" in str(caller.call("GET", "/associations", companion="lena", term="live")).lower()) is told
        assert ("lisbon" in str(caller.call("GET", "/associations/counts", companion="lena")).lower()) is told


def test_a_bound_key_reads_no_metadata_from_another_companions_conversation(me):
    me.say("lena", "I live in Lisbon.", metadata={"thread": "moving out"})
    assert me.with_personal_key("lena").memory("Lisbon")["metadata"] == {"thread": "moving out"}
    assert me.with_personal_key("marcus").memory("Lisbon")["metadata"] is None


def test_a_bound_key_cannot_ask_for_a_group_of_its_choosing(me):
    turn = {"companion": "desk", "conversation": "new", "text": "Hi", "companions": ["desk", "travel"]}
    assert me.with_personal_key("desk").send("POST", "/context", turn).status_code == 403


def test_the_current_topic_is_told_however_many_are_pinned(me):
    for number in range(30):
        ending = "bcdfg"[number % 5] + "klmnpr"[number // 5]
        me.say("lena", f"zork{ending}x blat{ending}x", day(number - 40), wait=False)
    settle()
    assert me.person.topics.update(pinned=True) == 30
    me.say("lena", "The harbour crane collapsed today.", day(26), "c")
    assert "crane" in str(me.context("lena", "ok", "c", max_tokens=300)["parts"]["topics"])
