"""A correction changes what was corrected, and no more."""

from memory_admin.actions.corrections import correct_memory
from tests.people import day, settle
from tests.screens import signed_in_as, text_of


def correct(me, word, text=None, **fields):
    memory = me.memory(word)
    return me.call("PUT", f"/memories/{memory['id']}", {"text": text or memory["text"], **fields})


def test_new_words_keep_the_audience_and_are_no_evidence(me):
    me.say("desk", "I play the bassoon")
    correct(me, "bassoon", "I play the oboe")
    assert ["oboe" in me.told(one) for one in ("desk", "travel", "lena")] == [True, False, False]
    me.say("travel", "I play the oboe", day(1))
    assert me.facts() == []


def test_a_new_category_keeps_the_witnesses_and_the_fact(me):
    me.agree("I play the bassoon")
    [before] = me.facts()
    correct(me, "bassoon", category="project")
    settle()
    assert [(fact["id"], fact["category"]) for fact in me.facts()] == [(before["id"], "project")]
    correct(me, "bassoon", category="sensitive")
    assert "bassoon" not in str(me.call("GET", "/collective"))


def test_a_replaced_memory_stays_replaced_and_its_successor_keeps_its_place(me):
    me.say("lena", "I live in Grazz", day(0))
    me.say("lena", "I live in Turinn now", day(1))
    correct(me, "Grazz", "I live in Graz")
    correct(me, "Turinn", "I live in Turin")
    assert me.texts() == ["I live in Turin"]
    assert me.person.memories.get(text="I live in Graz").replaced_by.text == "I live in Turin"


def test_only_the_words_taken_out_are_withheld(me):
    lines = ["My cousin Petra lives in Graz", "Petra lent me a ladder", "Graz was foggy, they say"]
    me.talk("lena", "c", *(("user", text) for text in lines))
    correct(me, "Graz", "My cousin Petra lives in Turin")
    assert list(me.person.messages.order_by("number").values_list("withheld", flat=True)) == [True, False, True]


def test_a_correction_that_starts_like_another_memory_loses_nothing(me):
    for text in ("I live in Graz", "I play the bassoon"):
        me.call("POST", "/memories", {"text": text})
    correct(me, "bassoon", "I live in Graz and I play the oboe")
    assert sorted(me.texts()) == ["I live in Graz", "I live in Graz and I play the oboe"]


def test_the_later_of_two_corrections_of_one_reading_stands(me):
    me.say("lena", "I play the bassoon")
    person = me.person
    as_read = person.memories.get()
    correct(me, "bassoon", "I play the oboe")
    correct_memory(person, as_read, "I play the tuba")
    assert [(one["id"], one["text"]) for one in me.memories(None)] == [(str(as_read.uid), "I play the tuba")]


def test_still_true_is_no_hearing(me):
    me.say("desk", "I live in Graz", day(0))
    me.say("desk", "I live in Turin", day(1))
    revived = me.call("POST", f"/memories/{me.memory('Graz')['id']}/still-true")
    assert (revived["status"], len(revived["sources"])) == ("current", 1)
    assert ["Graz" in me.told(one) for one in ("desk", "lena")] == [True, False]


def test_the_page_says_what_an_added_memory_replaced_and_what_is_coming(me):
    me.say("lena", "I live in Graz")
    client = signed_in_as(me.person)
    assert "It replaces “I live in Graz”" in text_of(
        client.post("/settings/memory/", {"text": "I live in Turin"}, follow=True)
    )
    page = client.post("/settings/memory/", {"text": "I have my driving test next Friday"}, follow=True)
    assert "Coming up" in text_of(page)


def test_the_search_finds_any_wording_and_form_but_a_companion_only_what_it_is_told(me):
    me.say("lena", "I play the oboe every Tuesday", day(0))
    me.say("marcus", "I play the oboe", day(1))
    assert me.texts() == ["I play the oboe"]
    assert [len(me.call("GET", "/memories", q=q)["items"]) for q in ("oboes", "OBOE?", "tuesday", "tuba")] == [
        1,
        1,
        1,
        0,
    ]
    assert me.with_personal_key("marcus").call("GET", "/memories", q="tuesday")["items"] == []


def test_correcting_an_expired_memory_replaces_nothing(me):
    me.call("POST", "/memories", {"text": "I live in Oslo", "expires_at": day(0).isoformat()})
    me.call("POST", "/memories", {"text": "I live in Graz"})
    correct(me, "Oslo", "I live in Bergen")
    assert me.texts() == ["I live in Graz"]


def test_correcting_an_ending_ends_nothing_that_was_said_after_it(me):
    me.say("lena", "I quit Haldon Mills today", day(0))
    me.say("lena", "I'm on the billing team", day(9))
    correct(me, "Haldon", "I quit Halden Mills today")
    assert me.memory("billing")["status"] == "current"


def test_a_memory_corrected_back_to_the_one_it_replaced_is_not_its_own_successor(me):
    me.say("lena", "I live in Graz", day(0))
    me.say("lena", "I live in Turin", day(1))
    correct(me, "Turin", "I live in Graz")
    assert list(me.person.memories.values_list("status", "replaced_by")) == [("current", None)]
