from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from companions.language.facts.extraction import Reading
from memory_admin.work import learning, relearning
from memory_admin.work.relearning import Changes, relearn
from tests.people import day, settle


@pytest.fixture
def unread(me, monkeypatch):
    """Says a line in which the reader of that day found nothing."""

    def say(*arguments, **fields):
        with monkeypatch.context() as patch:
            patch.setattr(learning, "read_lines", lambda lines, *_: [Reading([]) for _ in lines])
            patch.setattr(learning.Mentions, "name_a_memory", lambda self: False)
            return me.say(*arguments, **fields)

    return say


def again(me):
    changes = Changes()
    relearn(me.person, changes)
    settle()
    return changes.added, changes.confirmed, changes.removed


def misread(me, text):
    """Leaves a memory that its line does not bear out."""
    line = me.say("lena", text, day(0))
    me.person.messages.filter(client_id=line).update(text="What a day!")
    return line


def test_what_was_missed_is_learnt_and_what_was_right_keeps_its_id(me, unread):
    me.say("lena", "I love bebop", day(0))
    known = me.memory("bebop")["id"]
    unread("marcus", "I really love bebop", day(1))
    unread("marcus", "I live in Graz", day(2))
    assert again(me) == (1, 1, 0)
    assert me.memory("bebop")["id"] == known and me.memory("Graz") and len(me.facts()) == 1
    assert again(me) == (0, 0, 0)


def test_a_misreading_goes_and_withholds_no_line(me):
    misread(me, "I love bebop")
    assert again(me) == (0, 0, 1)
    assert not me.memories(None) and not me.person.messages.filter(withheld=True)


def test_what_cannot_be_read_again_stays(me):
    me.call("POST", "/memories", {"text": "Zlorf on Tuesdays"})
    me.call("DELETE", f"/messages/{misread(me, 'I love bebop')}")
    me.say("lena", "I live in Graz")
    me.call("PUT", f"/memories/{me.memory('Graz')['id']}", {"text": "I live in Linz"})
    before = me.memories(None)
    assert again(me) == (0, 0, 0) and me.memories(None) == before


def test_a_deleted_memory_does_not_come_back_from_other_words(me, unread):
    me.say("lena", "I love bebop", day(0))
    unread("marcus", "Trabajo de panadera", day(1))
    me.say("lena", "I work as a baker", day(2))
    me.forget("baker")
    me.person.tombstones.all().delete()
    # As an earlier release left it, which did not look for the word in other languages.
    assert me.person.messages.filter(text__contains="panadera").update(withheld=False)
    assert again(me) == (0, 0, 0)


def test_after_all_memories_were_deleted_no_earlier_line_teaches(me, unread):
    unread("lena", "I live in Graz", day(0))
    me.say("lena", "I love bebop", day(1))
    unread("lena", "I work as a baker", day(2))
    me.call("DELETE", "/memories")
    me.person.tombstones.all().delete()
    me.say("lena", "I play the oboe", day(3))
    unread("lena", "I speak Greek", day(4))
    again(me)
    assert me.texts() == ["I play the oboe", "I speak Greek"]


def test_psychologists_the_switch_and_relayed_copies_teach_nothing(me):
    me.say("doc", "I live in Graz")
    me.say("lena", "I love bebop")
    relayed = me.say("marcus", "I love bebop", day(1), wait=False)
    me.person.messages.filter(client_id=relayed).update(to_learn=False)
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", "I work as a baker")
    said = StringIO()
    call_command("relearn", stdout=said)
    assert "switched off" in said.getvalue()
    me.call("PUT", "", {"memory_enabled": True})
    assert again(me) == (0, 0, 0) and not me.facts()


def test_a_run_that_is_interrupted_loses_nothing_and_the_next_finishes(me, unread, monkeypatch):
    misread(me, "I love bebop")
    unread("lena", "I live in Graz", day(1))
    unread("lena", "I work as a baker", day(2))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        plans = iter([relearning.plan_joins])

        def plan_once(*arguments, **options):
            if plan := next(plans, None):
                return plan(*arguments, **options)
            raise KeyboardInterrupt

        patch.setattr(relearning, "BATCH", 1)
        patch.setattr(relearning, "plan_joins", plan_once)
        again(me)
    assert me.texts() == ["I love bebop", "I live in Graz"]
    assert again(me) == (1, 0, 1)


def test_it_refuses_to_run_on_words_alone(me, settings):
    settings.ENCODER = "none"
    with pytest.raises(CommandError, match="base model"):
        call_command("relearn")
