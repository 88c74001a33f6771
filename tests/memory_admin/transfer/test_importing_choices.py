"""What the person says about a file: who they are in it, and whether it is a story."""

import pytest
from django.utils import timezone

from memory_admin.transfer import importing, uploads
from tests.export_samples import as_lines, imported, upload

CHAT = "01/02/2025, 09:00 - Kit: I live in Tromsø.\n01/02/2025, 09:01 - Oz: I live in Porto.\n"


def role_play(*texts):
    lines = [{"name": "Mira", "is_user": False, "mes": "*She looks up.*", "send_date": "2025-04-20T09:00Z"}]
    return as_lines(*lines, *({"name": "Kit", "is_user": True, "mes": text} for text in texts))


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


def test_questions_are_answered_with_no_second_upload(me, spooled, committing):
    with committing():
        assert "Kit, Oz" in upload(me, CHAT).json()["detail"]
    [report] = me.call("GET", "/imports")["items"]
    assert (report["state"], report["question"]) == ("failed", {"option": "speaker", "choices": ["Kit", "Oz"]})
    path = f"/imports/{report['id']}/answer"
    assert me.send("POST", path, encoding="nonsense").status_code == 422
    assert "date_order" in me.send("POST", path, speaker="Kit", wait=True).json()["detail"]
    with committing():
        report = me.call("POST", path, date_order="day-first", wait=True)
    assert (report["state"], report["messages"], report["question"]) == ("done", 2, None)
    assert me.texts() == ["I live in Tromsø"]
    assert not spooled()
    assert me.send("POST", path, speaker="Oz").status_code == 422


@pytest.mark.parametrize("ending", ["stopped", "a day later", "crowded out"])
def test_a_file_that_gets_no_answer_is_removed(me, spooled, committing, monkeypatch, ending):
    upload(me, CHAT)
    job = me.person.imports.get()
    with committing():
        if ending == "stopped":
            me.call("DELETE", f"/imports/{job.uid}")
        elif ending == "a day later":
            me.person.imports.update(ended_at=timezone.now() - importing.KEPT_FOR_ANSWER)
            importing.tidy()
        else:
            monkeypatch.setattr(uploads, "MAX_UNDER_WAY", 1)
            imported(me, "# Notes")
    job.refresh_from_db()
    assert (spooled(), job.options, job.question) == ([], {}, None)


def test_a_memory_deleted_while_a_question_waits_is_not_brought_back(me):
    me.say("marcus", "I live in Tromsø.")
    upload(me, CHAT, date_order="day-first")
    me.forget("Tromsø")
    assert importing.may_add_lines(me.person)
    me.call("POST", f"/imports/{me.person.imports.get().uid}/answer", speaker="Kit", wait=True)
    assert me.texts(None) == []


def test_role_play_is_a_story_unless_the_person_says_otherwise(me):
    report = imported(me, role_play("I live in Tromsø."))
    assert (report["learnt"], report["notices"], me.person.conversations.get().fiction) == (0, {"story": 2}, True)
    assert me.call("PUT", f"/imports/{report['id']}/fiction", {"fiction": False})["notices"] == []
    later = imported(me, role_play("I live in Tromsø.", "I am allergic to walnuts."))
    assert (later["notices"], sorted(me.texts())) == ({}, ["I am allergic to walnuts", "I live in Tromsø"])


def test_the_option_overrules_how_a_chat_looks(me):
    assert imported(me, role_play("I live in Tromsø."), fiction=False)["learnt"] == 1
    assert imported(me, "role,text\nuser,I am allergic to walnuts.\n", fiction=True)["learnt"] == 0
