"""What someone reports doing in three sittings is remembered, though no line states it."""

import pytest

from memory_admin.work.habits import Habits
from memory_admin.work.relearning import Changes, relearn
from tests.people import day

REPORTS = {
    "en": ("just made myself some porridge", "eating porridge rn lol", "had porridge for breakfast, you?"),
    "es": ("hoy he comido lentejas", "acabo de cenar lentejas jaja", "ayer me hice unas lentejas"),
    "fr": ("je sors de la piscine", "je rentre de la piscine là", "ce matin je suis allée à la piscine"),
}
PORRIDGE = REPORTS["en"]


def report(me, lines=PORRIDGE, days=(0, 1, 2), companions=("lena", "lena", "marcus")):
    return [me.say(companion, text, day(n)) for companion, text, n in zip(companions, lines, days, strict=False)]


@pytest.mark.parametrize(
    ("language", "memory"),
    [("en", "I eat porridge"), ("es", "Como lentejas"), ("fr", "Pendant mon temps libre : piscine")],
)
def test_three_reports_make_a_memory_with_each_as_a_witness(me, language, memory):
    ids = report(me, REPORTS[language])
    assert me.texts() == [memory]
    assert {source["message"] for source in me.memory(memory)["sources"]} == set(ids)
    assert [fact["text"] for fact in me.facts()] == [memory]


@pytest.mark.parametrize("days", [(0, 1), (0, 0, 0), (0, 100, 200)], ids=["two", "one day", "far apart"])
def test_fewer_or_one_days_or_scattered_reports_make_none(me, days):
    report(me, days=days)
    assert me.texts() == []


def test_what_others_have_and_questions_make_none(me):
    report(me, ("my dad is eating porridge", "did you have porridge today?", "porridge is hard to wash off a pan"))
    assert not any("I eat" in text for text in me.texts())


def test_a_known_habit_rises_on_one_report_to_another_companion(me):
    report(me, companions=["lena"] * 3)
    assert me.facts() == []
    me.say("marcus", "just finished my porridge", day(5))
    assert [fact["text"] for fact in me.facts()] == ["I eat porridge"]


@pytest.mark.parametrize("text", ["I hate porridge", "I'm allergic to porridge", "I never eat porridge"])
def test_what_the_person_has_said_against_it_outweighs_reports(me, text):
    me.say("lena", text, day(-1))
    before = me.texts()
    report(me)
    assert me.texts() == before != []


@pytest.mark.parametrize("text", ["just got back from church", "back from therapy", "vengo de misa", "at the casino"])
def test_a_sensitive_habit_never_rises(me, text):
    report(me, [text, f"{text} lol", f"{text}!"])
    assert [memory["category"] for memory in me.memories()] == ["sensitive"]
    assert me.facts() == []


def test_lines_said_with_the_switch_off_do_not_count(me):
    me.call("PUT", "", {"memory_enabled": False})
    report(me, PORRIDGE[:2])
    me.call("PUT", "", {"memory_enabled": True})
    me.say("marcus", PORRIDGE[2], day(2))
    assert me.texts() == []


@pytest.mark.parametrize("everything", [False, True])
def test_after_a_deletion_it_takes_three_new_reports(me, everything):
    report(me, PORRIDGE[:2] if everything else PORRIDGE)
    me.call("DELETE", "/memories" if everything else f"/memories/{me.memory('porridge')['id']}")
    me.say("marcus", "just had some porridge", day(4))
    assert me.texts() == []
    report(me, ("made porridge this morning", "having porridge for lunch"), days=(5, 6))
    assert me.texts() == ["I eat porridge"]


def test_relearning_finds_a_habit_in_lines_that_an_earlier_release_read_and_then_keeps_it(me, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(Habits, "hear", lambda self, lines: None)
        report(me)
    assert me.texts() == []
    relearn(me.person, Changes())
    known = me.memories()
    assert me.texts() == ["I eat porridge"]
    relearn(me.person, Changes())
    assert me.memories() == known
