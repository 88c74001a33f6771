"""An ending replaces what rested on it, and nothing else."""

import pytest

from companions.language.reader.networks import network_beside
from tests.people import day

ENDED = [
    (["I work at Halden Mills", "I'm on the billing team"], "I got fired this morning", ["Halden", "billing"]),
    (["Trabajo en Ferrosur"], "ayer me despidieron de Ferrosur", ["Trabajo en"]),
    (["Je travaille chez Verdane"], "j'ai démissionné hier", ["Je travaille"]),
    (["I have a dog called Bramble", "my dog is 12 years old"], "Bramble died yesterday", ["called Bramble", "12"]),
    (
        ["My girlfriend is called Noor", "I live with my girlfriend"],
        "Noor and I split up",
        ["called Noor", "live with"],
    ),
    (["I work at Halden Mills", "I work night shifts"], "I quit Halden Mills today", ["work at", "night shifts"]),
    (["I have a visa appointment on Friday"], "my visa appointment got cancelled", ["on Friday"]),
]


@pytest.mark.parametrize(("said", "ending", "gone"), ENDED)
def test_an_ending_replaces_what_rested_on_it_and_is_remembered(me, said, ending, gone):
    for minute, text in enumerate(said):
        me.say("lena", text, day(0, minute))
    me.say("lena", ending, day(1))

    for words in gone:
        memory = me.memory(words)
        assert (memory["status"], memory["reason"]) == ("replaced", "ended")
        assert memory["replaced_at"].startswith(day(1).date().isoformat())
        assert words not in me.told("lena", " ".join(said), now=day(2).isoformat())
    assert [memory["said_at"][:10] for memory in me.memories()] == [day(1).date().isoformat()]


def test_an_old_line_that_arrives_after_the_ending_is_ended_too(me):
    me.say("lena", "I got fired this morning", day(9))
    me.say("lena", "I'm on the billing team", day(0))
    assert me.memory("billing")["reason"] == "ended"


def test_what_is_said_after_an_ending_stands(me):
    me.say("lena", "I quit Halden Mills today", day(0))
    me.say("lena", "I'm on the billing team", day(9))
    assert me.memory("billing")["status"] == me.memory("Halden")["status"] == "current"


def test_the_death_of_one_pet_and_the_news_of_others_end_nothing_else(me):
    for text in ("I have a cat called Fig", "I have a cat called Juniper", "I work at Halden Mills"):
        me.say("lena", text, day(0))
    me.say("lena", "Fig died last night", day(1))
    me.say("lena", "my sister quit her job today", day(2))
    assert me.memory("Juniper")["status"] == me.memory("Halden")["status"] == "current"
    assert me.memory("called Fig")["status"] == "replaced"


def test_calling_something_wrong_ends_what_the_companion_just_said(me):
    me.say("lena", "I play the bassoon", day(0))
    me.say("lena", "I live in Graz", day(0))
    me.talk("lena", "c", ("lena", "How is the bassoon going?"), ("user", "no, you've got that wrong"), at=day(1))
    assert (me.memory("bassoon")["reason"], me.memory("Graz")["reason"]) == ("ended", None)


def test_a_first_message_never_opens_on_a_loss(me):
    me.say("lena", "I have a dog called Bramble", day(0))
    me.say("lena", "Bramble died yesterday", day(1))
    assert "Bramble" not in me.call("POST", "/openers", {"companion": "marcus", "now": day(2).isoformat()})["text"]


@pytest.mark.parametrize("text", ["Bramble died today", "I passed my driving test today"])
def test_what_is_told_as_having_happened_is_no_plan(me, text):
    me.say("lena", "I have a dog called Bramble", day(-1))
    me.say("lena", text, day(0))
    for now in (day(0, 5).isoformat(), day(2).isoformat()):
        assert "happened: Mon 2026-03-02" in me.told("marcus", now=now)
        assert me.call("GET", "/follow-ups", companion="marcus", now=now)["items"] == []


@pytest.mark.parametrize(
    "text", ["I got promoted today", "got a raise!!", "just got a promotion", "me dieron un aumento", "j'ai été promue"]
)
def test_good_news_at_work_ends_no_job(me, text):
    me.say("lena", "I work at Halden Mills", day(0))
    me.say("lena", text, day(1))
    assert "I work at Halden Mills" in me.texts()


@pytest.mark.parametrize("earlier", ["My manager is Ingrid", "My boss is called Ingrid"])
def test_a_new_manager_takes_the_place_of_the_one_before(me, earlier):
    me.say("desk", earlier, day(0))
    me.say("desk", "My manager is called Olamide", day(1))
    assert me.texts() == ["My manager is called Olamide"]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("My manager is called Ingrid", "I report to Olamide now"),
        ("Mi jefa se llama Ingrid", "ahora le reporto a Olamide"),
        ("I report to Ingrid", "My manager is called Olamide"),
    ],
)
def test_whom_one_reports_to_is_ones_manager(me, earlier, later):
    me.say("desk", earlier, day(0))
    me.say("desk", later, day(1))
    assert (me.memory("Ingrid")["status"], me.memory("Olamide")["status"]) == ("replaced", "current")


@pytest.mark.parametrize(
    ("news", "status"), [("I work at Norvik now", "replaced"), ("I also work at Norvik", "current")]
)
def test_a_team_is_left_with_its_employer(me, news, status):
    for text in ("I work at Halden Mills", "I'm on the billing team", "I'm an accountant"):
        me.say("lena", text, day(0))
    me.say("lena", news, day(1))
    assert (me.memory("billing")["status"], me.memory("accountant")["status"]) == (status, "current")


@pytest.mark.parametrize(("projects", "ended"), [(["a podcast"], 1), (["a podcast", "a cookbook"], 0)])
def test_a_project_that_ends_unnamed_is_the_only_one_known(me, projects, ended):
    for project in projects:
        me.say("desk", f"I'm working on {project}", day(0))
    me.say("desk", "they cancelled my project", day(1))
    assert len(me.memories("replaced")) == ended


@pytest.mark.parametrize(("whom", "status"), [("flatmate", "replaced"), ("brother", "current")])
def test_one_who_moves_out_is_no_flatmate_any_more_but_still_family(me, whom, status):
    me.say("lena", f"My {whom} is called Ansgar", day(0))
    me.say("lena", f"I don't live with my {whom} anymore", day(1))
    assert me.memory("Ansgar")["status"] == status


@pytest.mark.parametrize(
    "text", ["I got fired this morning", "ayer me echaron del trabajo", "je me suis fait virer hier"]
)
def test_being_fired_is_sensitive(me, text):
    me.say("lena", text, day(0))
    assert {memory["category"] for memory in me.memories()} == {"sensitive"}


@pytest.mark.parametrize(("known", "texts"), [(["I play the bassoon"], ["I quit the bassoon"]), ([], [])])
def test_a_doubtful_ending_counts_only_if_it_names_what_is_known(me, encoder, monkeypatch, known, texts):
    for text in known:
        me.say("lena", text, day(0))
    monkeypatch.setattr(network_beside(encoder), "sure", 1.0)
    me.say("lena", "I quit the bassoon", day(1))
    assert me.texts() == texts


@pytest.mark.parametrize(
    ("dogs", "news", "ended"),
    [
        (["I have a terrier"], "my dog died yesterday", 1),
        (["Tengo un galgo"], "ayer se murió mi perro", 1),
        (["I have a terrier", "I have a poodle"], "my dog died yesterday", 0),
        (["I have a terrier"], "my cat died yesterday", 0),
    ],
)
def test_the_dog_that_died_is_the_only_one_known_by_its_breed(me, dogs, news, ended):
    for dog in dogs:
        me.say("lena", dog, day(0))
    me.say("lena", news, day(1))
    assert len(me.memories("replaced")) == ended


@pytest.mark.parametrize(
    ("held", "news"),
    [
        ("I smoke", "I quit nicotine"),
        ("I drink wine every night", "I gave up alcohol"),
        ("Fumo tabaco de liar", "dejé la nicotina"),
    ],
)
def test_giving_something_up_ends_each_kind_of_it(me, held, news):
    me.say("lena", held, day(0))
    me.say("lena", news, day(1))
    assert me.texts("replaced") == [held]


@pytest.mark.parametrize(
    ("hours", "news", "ended"),
    [
        ("I work part time", "I work full time now", True),
        ("I don't work on Mondays", "I work full time now", True),
        ("Trabajo media jornada", "ahora trabajo a jornada completa", True),
        ("I work the early shift", "I work the late shift now", True),
        ("I pick up my kids at 4 on Thursdays", "I work the late shift now", False),
        ("Je garde mes neveux le mardi soir", "maintenant je travaille de nuit", False),
    ],
)
def test_new_working_hours_end_the_old_ones_and_no_other_standing_time(me, hours, news, ended):
    me.say("lena", hours, day(0))
    before = me.texts()
    me.say("lena", news, day(1))
    assert before and me.texts("replaced") == (before if ended else [])
