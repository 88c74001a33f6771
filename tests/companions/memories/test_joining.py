import pytest

from companions.conversations.cast import find_companion
from companions.conversations.earlier import in_context
from companions.language.reader.networks import TunedNetwork
from memory_admin.actions.memories import add_memory
from tests.people import day, settle


def test_the_same_fact_in_three_languages_is_one_memory(me):
    for number, text in enumerate(["I live in London.", "Vivo en Londres.", "J'habite à Londres."]):
        me.say(("lena", "marcus", "sofia")[number], text, day(number))
    [memory] = me.memories(None)
    assert [source["companion"] for source in memory["sources"]] == ["lena", "marcus", "sofia"]


def test_at_the_same_instant_what_arrives_last_wins(me):
    me.say("lena", "My name is Ana.")
    me.say("lena", "My name is Eva.")
    assert (me.texts(), me.texts("replaced")) == (["My name is Eva"], ["My name is Ana"])


def test_deleting_the_successor_does_not_revive_a_memory(me):
    me.say("lena", "I live in Lisbon.", day(0))
    me.say("lena", "I live in Porto.", day(1))
    me.forget("Porto")
    settle()
    assert (me.texts(), me.texts("replaced")) == ([], ["I live in Lisbon"])


def test_still_true_keeps_both_even_when_the_other_is_said_again(me):
    me.agree("I live in Lisbon.")
    me.say("lena", "I live in Porto.", day(3))
    me.call("POST", f"/memories/{me.memory('Lisbon')['id']}/still-true")
    me.say("lena", "I live in Porto.", day(5000))
    assert me.texts() == ["I live in Lisbon", "I live in Porto"]
    assert "Lisbon" in me.told("sofia") and not me.facts()


def test_a_correction_deletes_the_memory_and_adds_one_by_hand(me):
    me.say("lena", "I live in Tromsø.", conversation="c")
    wrong = me.memory("Tromsø")
    right = me.call("PUT", f"/memories/{wrong['id']}", {"text": "I live in Bergen"})
    assert me.texts(None) == ["I live in Bergen"] and right["id"] == wrong["id"] and right["sources"][0]["by_hand"]
    assert "Tromsø" not in me.told("lena", "Where do I live?", "c")


@pytest.mark.parametrize("text", ["", "x" * 1001, "my password is hunter2-Zebra!", "a\x00b"])
def test_a_refused_correction_loses_nothing(me, text):
    me.say("lena", "I live in Tromsø.")
    refused = me.send("PUT", f"/memories/{me.memory('Tromsø')['id']}", {"text": text})
    assert (refused.status_code, refused.json()["field"], me.texts()) == (422, "text", ["I live in Tromsø"])


@pytest.mark.parametrize("fields", [{"role": "companion"}, {"kind": "document"}, {"kind": "action"}])
def test_only_the_persons_own_utterances_are_learnt_from(me, fields):
    me.say("lena", "I live in Tromsø.", **fields)
    assert not me.memories() and me.search("Tromsø")


@pytest.mark.parametrize(
    ("change", "field"),
    [({"consent": False}, "consent"), ({"consent": "yes"}, "consent"), ({"companion": "lena"}, "companion")],
)
def test_a_note_needs_consent_and_a_psychologist(me, change, field):
    refused = me.send("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Walk", "consent": True} | change)
    assert (refused.status_code, refused.json()["field"], me.memories()) == (422, field, [])


def test_every_new_organization_has_eight_different_psychologists(organization):
    stock = organization.companions.filter(kind="psychologist").exclude(slug="doc")
    assert len(set(stock.values_list("persona", flat=True))) == 8


def test_what_a_deleted_companion_heard_no_longer_dates_or_marks_a_memory(me):
    me.call("PUT", "/companions/mine", {"name": "Mine"})
    me.say("lena", "I live in Lisbon.", day(0))
    me.say("mine", "I live in Lisbon.", day(10), metadata={"from": "mine"})
    me.call("DELETE", "/companions/mine")
    me.say("lena", "I live in Porto.", day(5))
    assert me.texts() == ["I live in Porto"] and me.memory("Lisbon")["metadata"] is None


def test_two_values_said_in_one_breath_both_stay_though_one_was_known(me):
    me.say("lena", "I work as a baker.", day(0))
    me.say("lena", "I work as a baker and I work as a pilot.", day(1))
    assert len(me.memories()) == 2


@pytest.mark.parametrize(
    ("fuller", "plain", "detail"),
    [
        ("I live in Lisbon with Ana.", "I live in Lisbon.", "Ana"),
        ("I live in Lisbon at 14 Rua Augusta.", "Vivo en Lisboa.", "Augusta"),
        ("I am vegetarian because of my brother Tom.", "I am vegetarian.", "Tom"),
    ],
)
def test_a_detail_that_one_agent_heard_does_not_rise_with_the_fact(me, fuller, plain, detail):
    me.say("desk", fuller, day(0))
    me.say("lena", plain, day(1))
    [fact] = me.facts()
    assert detail not in fact["text"]
    assert detail not in me.told("travel") + me.told("marcus")


def test_a_detail_is_a_memory_of_its_own(me):
    me.say("lena", "I live in Graz with my husband Piet.", day(0))
    me.say("marcus", "I live in Graz, near the old town hall.", day(1))
    assert any("Piet" in text for text in me.texts())
    assert [fact["text"].rstrip(".") for fact in me.facts()] == ["I live in Graz"]


def test_two_wordings_that_each_add_something_rise_as_neither(me):
    me.say("desk", "I play the oboe every Tuesday", day(0))
    me.say("lena", "I've played the oboe for nine years", day(1))
    assert [fact["text"] for fact in me.facts()] in (["I play the oboe"], ["I've played the oboe"])


def test_only_the_item_of_a_list_that_was_told_twice_rises(me):
    me.say("lena", "I love figs, bebop and kayaking", day(0))
    me.say("marcus", "I really enjoy kayaking", day(1))
    [fact] = me.facts()
    assert "kayaking" in fact["text"] and "figs" not in fact["text"] and len(me.memories()) == 3


@pytest.mark.parametrize("way", ["chat", "hand", "import"])
def test_a_text_that_starts_like_a_known_one_is_not_lost(me, way):
    texts = ["My name is Ottilie and I love bebop", "My name is Ottilie and I am allergic to sesame"]
    for number, text in enumerate(texts):
        if way == "chat":
            me.say("lena", text, day(number))
        elif way == "hand":
            me.call("POST", "/memories", {"text": text})
        else:
            me.call("POST", "/imports", [{"id": f"m{number}", "memory": text}], companion="lena", wait=True)
    assert "bebop" in str(me.texts()) and "sesame" in str(me.texts())


def test_typed_words_that_the_reader_makes_nothing_of_are_not_lost(me):
    for text in ("I love bebop", "I love bebop, Zlorf permitting", "i love bebop!"):
        me.call("POST", "/memories", {"text": text})
    assert me.texts() == ["I love bebop", "I love bebop, Zlorf permitting"]


def test_an_answer_is_learnt_though_its_question_came_in_another_request(me):
    me.say("lena", "Which town do you live in?", day(0), "c", role="companion")
    me.say("marcus", "Which town is your flight to?", day(0, 1), "other", role="companion")
    me.say("lena", "Tartu", day(0, 2), "c")
    assert me.texts() == ["I live in Tartu"]


@pytest.mark.parametrize("mark", ["withheld", "off_record"])
def test_a_question_that_is_withheld_or_off_the_record_gives_nothing(me, mark):
    me.say("lena", "Which town do you live in?", day(0), "c", role="companion")
    me.person.messages.update(**{mark: True})
    [line] = me.person.messages.filter(client_id=me.say("lena", "Tartu", day(0, 1), "c"))
    assert in_context([line])[0].before == ()


@pytest.mark.parametrize("typed_first", [True, False])
def test_a_detail_added_by_hand_is_neither_lost_nor_promoted(me, typed_first):
    typed = "I live in Lisbon at 14 Rua Augusta."
    steps = [lambda: me.call("POST", "/memories", {"text": typed}), lambda: me.agree("I live in Lisbon.")]
    for step in steps if typed_first else reversed(steps):
        step()
    assert typed.rstrip(".") in me.texts()
    assert [fact["text"] for fact in me.facts()] == ["I live in Lisbon."]


def test_still_true_holds_for_companions_after_an_agent_hears_it_too(me):
    me.say("lena", "I live in Lisbon.", day(0))
    me.say("lena", "I live in Porto.", day(1))
    me.call("POST", f"/memories/{me.memory('Lisbon')['id']}/still-true")
    me.say("desk", "I live in Lisbon.", day(2))
    assert "Lisbon" in me.told("marcus", "Where do I live?")


def test_a_correction_leaves_a_sensitive_memory_sensitive(me):
    memory = me.call("POST", "/memories", {"text": "I live in Lisbon.", "category": "sensitive"})
    assert me.call("PUT", f"/memories/{memory['id']}", {"text": "I live in Porto."})["category"] == "sensitive"


def test_words_typed_for_two_companions_do_not_rise_on_the_plain_fact(me):
    for slug in ("lena", "marcus"):
        add_memory(me.person, "I play the oboe every Tuesday", companion=find_companion(me.person, slug))
    me.agree("I play the oboe")
    assert [fact["text"] for fact in me.facts()] == ["I play the oboe"]


def test_a_second_verb_on_one_value_is_not_lost(me):
    for text in ("I live in Graz", "I live and work in Graz"):
        me.call("POST", "/memories", {"text": text})
    assert "I live and work in Graz" in me.texts()


def test_a_hint_is_a_witness_to_a_memory_and_makes_none(me, monkeypatch):
    me.say("lena", "I play the oboe every Tuesday", day(0))
    monkeypatch.setattr(TunedNetwork, "sure", 2)
    me.say("marcus", "I love the oboe and I live in Graz", day(1))
    me.say("sofia", "I play the oboe", day(2))
    assert me.texts() == [fact["text"] for fact in me.facts()] == ["I play the oboe"]
