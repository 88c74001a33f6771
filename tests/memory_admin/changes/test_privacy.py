"""Private memories, confidential companions, stories, and what must not come back."""

import pytest

from collective.models import PersonRollup, TraceEntry
from companions.conversations.models import Companion
from tests.people import day, settle
from tests.screens import link_in, signed_in_as, text_of


def test_a_private_memory_leaves_the_collective_layer_at_once_and_can_return(me):
    me.agree("I play the bassoon")
    address = f"/memories/{me.memory('bassoon')['id']}/private"
    me.call("PUT", address, {"private": True})
    assert "bassoon" not in str(me.call("GET", "/collective")) + me.told("desk")
    assert "bassoon" in me.told("sofia")
    me.say("sofia", "I play the bassoon", day(3))
    assert me.facts() == []
    me.call("PUT", address, {"private": False})
    settle()
    assert len(me.facts()) == 1


def test_a_confidential_companion_is_no_witness_and_leaves_no_sign(me):
    Companion.objects.filter(slug="desk").update(confidential=True)
    me.say("desk", "I live in Graz", day(0))
    assert not PersonRollup.objects.exists() and not TraceEntry.objects.exists()
    me.say("travel", "I live in Graz", day(1))
    assert me.facts() == []
    entries = TraceEntry.objects.count()
    me.say("desk", "I live in Graz", day(2))
    assert TraceEntry.objects.count() == entries
    assert PersonRollup.objects.get().agent_ids == [Companion.objects.get(slug="travel").pk]


@pytest.mark.parametrize(("minutes", "facts"), [(5, 0), (90, 1)])
def test_one_session_value_in_two_conversations_is_one_sitting_while_they_are_close(me, minutes, facts):
    me.say("desk", "I live in Graz", day(0), session="run")
    me.say("travel", "I live in Graz", day(0, minutes), session="run")
    assert len(me.facts()) == facts


@pytest.mark.parametrize("earlier", [["desk"], ["travel"], ["desk", "travel"]])
def test_a_relayed_turn_is_one_sitting_when_its_session_value_was_used_days_before(me, earlier):
    for days, agent in enumerate(earlier):
        me.say(agent, "hello", day(days), agent, session="run")
    for agent in ("desk", "travel"):
        me.say(agent, "I live in Graz", day(5), agent, session="run")
    assert me.texts() == ["I live in Graz"] and me.facts() == []


@pytest.mark.parametrize(
    "text",
    [
        "I have a disciplinary hearing on Friday",
        "el viernes tengo una reunión disciplinaria",
        "vendredi j'ai un entretien disciplinaire",
    ],
)
def test_a_date_with_discipline_at_work_is_sensitive_like_the_trouble_itself(me, text):
    me.say("lena", text, day(0))
    assert {memory["category"] for memory in me.call("GET", "/memories")["items"]} == {"sensitive"}


def test_role_play_teaches_nothing_for_the_rest_of_its_sitting_but_for_an_aside(me):
    me.say("lena", "I live in Graz", day(0), "c")
    lines = ["let's play a game: you're a smuggler and I'm the harbour master", "I live in Port Sallow"]
    for minute, text in enumerate([*lines, "(OOC: I'm allergic to walnuts in real life)", "My name is Corvin"], 1):
        me.say("lena", text, day(0, minute), "c")
    me.say("lena", "I play the bassoon", day(1), "c")
    kept = " ".join(me.texts())
    assert all(word in kept for word in ("Graz", "walnuts", "bassoon")) and len(me.texts(None)) == 3
    assert "(in a story) User: I live in Port Sallow" in me.told("lena", "Port Sallow?")


def test_marking_a_conversation_as_a_story_takes_back_what_it_taught_and_can_be_undone(me):
    me.agree("I live in Graz")
    me.say("lena", "I live in Turin", day(5), "tale")
    thread = me.person.conversations.get(client_id="tale")
    signed_in_as(me.person).post(f"/history/conversations/{thread.pk}/story/", {"story": "yes"})
    settle()
    assert [fact["text"] for fact in me.facts()] == me.texts(None) == ["I live in Graz"]
    me.call("PUT", "/conversations/tale/fiction", {"fiction": False})
    settle()
    assert me.texts() == ["I live in Turin"]


@pytest.mark.parametrize(
    ("said", "elsewhere", "word"),
    [
        ("I'm allergic to peanuts", "Attention à ton allergie aux cacahuètes.", "cacahuètes"),
        ("Toco el violonchelo", "Keep practising that cello!", "cello"),
        ("I collect typewriters", "Tu colección de máquinas de escribir es preciosa.", "escribir"),
        ("I love lighthouses", "Tu devrais visiter ce phare, toi qui les adores.", "phare"),
    ],
)
def test_a_deletion_holds_in_the_other_languages(me, said, elsewhere, word):
    me.say("lena", said, day(0))
    me.talk("marcus", "c", ("marcus", elsewhere), ("marcus", "Mañana hará buen tiempo."), at=day(1))
    me.call("DELETE", f"/memories/{me.memories()[0]['id']}")
    assert word not in me.told("marcus", elsewhere.split()[-2])
    assert list(me.person.messages.filter(withheld=False).values_list("text", flat=True)) == [
        "Mañana hará buen tiempo."
    ]


def test_a_model_that_repeats_all_it_is_sent_carries_nothing_off_the_record_or_deleted_further(me, llm):
    llm.otherwise = lambda call: " ".join(str(one["content"]) for one in call.messages[1:])[:600]
    me.say("lena", "I play the bassoon", day(0), "one")
    me.forget("bassoon")
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", "I keep a ferret in Oaxaca", day(0, 1), "one")
    me.call("PUT", "", {"memory_enabled": True})
    llm.calls.clear()
    for minute in range(2, 10, 2):
        lines = ("user", f"What else is there to do on day {minute}?"), ("lena", "Walk your ferret round Oaxaca.")
        me.talk("lena", "one", *lines, at=day(0, minute))

    seen = me.told("lena", "An animal in Mexico, or an instrument?", "two") + "".join(
        one.everything for one in llm.calls
    )
    assert llm.calls and not any(word in seen for word in ("ferret", "Oaxaca", "bassoon"))
    assert "ferret" in me.told("lena", "An animal in Mexico?", "one")


def test_words_said_again_on_the_record_may_be_repeated(me):
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", "Oaxaca!", day(0), "one")
    me.call("PUT", "", {"memory_enabled": True})
    me.talk("lena", "one", ("user", "Tell me about Oaxaca"), ("lena", "Oaxaca is sunny."), at=day(0, 1))
    assert me.person.messages.filter(off_record=True).count() == 1


def test_deleting_a_companion_withholds_only_the_lines_that_state_its_memories(me):
    me.call("PUT", "/companions/mine", {"name": "Mine"})
    me.say("mine", "I live in Graz", day(0))
    me.talk(
        "lena", "c", ("user", "Which museums are there in Graz?"), ("lena", "As you live in Graz, walk."), at=day(1)
    )
    me.call("DELETE", "/companions/mine")
    assert list(me.person.messages.order_by("number").values_list("withheld", flat=True)) == [False, True]


def test_a_tombstone_cannot_be_tested_with_a_dictionary(me, teammate):
    other = type(me)(teammate)
    for one in (me, other):
        one.say("lena", "I play the bassoon")
        one.forget("bassoon")
    mine, theirs = (one.person.tombstones.get() for one in (me, other))
    assert mine.keyed and mine.telltales and mine.telltales != theirs.telltales
    assert me.person.deletion_secrets != other.person.deletion_secrets


def test_role_play_that_was_misread_can_be_called_real(me):
    me.talk("lena", "c", ("user", "let's roleplay, you're a smuggler"), ("user", "I live in Graz"))
    assert me.texts() == []
    me.call("PUT", "/conversations/c/fiction", {"fiction": False})
    settle()
    assert me.texts() == ["I live in Graz"]


def test_a_topic_or_a_summary_from_a_story_is_labelled_as_one(me):
    me.say("lena", "The greenhouse pump leaks badly.", day(0), "real")
    me.say("lena", "Smugglers burned the harbour tower.", day(1), "tale")
    me.say("lena", "The smugglers' harbour tower fell into the sea.", day(1, 1), "tale")
    me.call("PUT", "/conversations/tale/fiction", {"fiction": True})
    told = me.told("lena", "", "tale")
    assert "] The greenhouse" in told
    assert "(in a story) Smugglers burned" in told and "(in a story) User: The smugglers'" in told


def test_a_story_that_is_taken_back_puts_no_forgotten_memory_beside_its_successor(me):
    me.say("lena", "I live in Graz", day(0))
    me.say("lena", "forget what I said about Graz", day(1), "tale")
    me.say("lena", "I live in Turin", day(2))
    me.call("PUT", "/conversations/tale/fiction", {"fiction": True})
    assert (me.texts(), me.memory("Graz")["reason"]) == (["I live in Turin"], "contradicted")


@pytest.mark.parametrize(("slug", "theirs"), [("mine", "Lena (mine)"), ("nova", "Lena (personal companion)")])
def test_the_memory_page_tells_two_companions_with_one_name_apart(me, slug, theirs):
    me.call("PUT", f"/companions/{slug}", {"name": "Lena"})
    Companion.objects.create(organization=me.person.organization, slug="nova", name="Lena")
    me.say("lena", "I live in Graz", day(0))
    me.say(slug, "I live in Graz", day(1))
    client = signed_in_as(me.person)
    page = client.get("/settings/memory/")
    assert f"Lena (lena), {theirs}" in text_of(page) and f">{theirs}</option>" in page.text
    for shown in (page, client.get(link_in(page, "Source"))):
        assert "Lena (lena) heard it" in text_of(shown) and f"{theirs} heard it" in text_of(shown)
