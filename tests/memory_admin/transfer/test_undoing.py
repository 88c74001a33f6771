from importlib import import_module

from django.apps import apps

from memory_admin.work.pipeline import work_once
from tests.export_samples import as_json, chatgpt, exported, imported
from tests.people import day, settle

LATER = int(day(5).timestamp())
MOVE = as_json([chatgpt("move", "I live in Tromsø.", "Lovely!", "I am allergic to walnuts.", start=LATER)])


def undo(someone, report):
    undone = someone.call("POST", f"/imports/{report['id']}/undo")
    settle()
    return undone


def test_undoing_leaves_the_account_as_it_was_and_the_file_can_be_imported_afresh(me):
    me.say("marcus", "I live in Porto.")
    me.say("marcus", "I am allergic to walnuts.")
    report = imported(me, MOVE)
    assert (report["learnt"], me.texts("replaced")) == (2, ["I live in Porto"])

    undone = undo(me, report)
    person = me.person
    assert (undone["learnt"], bool(undone["undone_at"])) == (0, True)
    assert sorted(me.texts()) == sorted(me.texts(None)) == ["I am allergic to walnuts", "I live in Porto"]
    assert {rows.count() for rows in (person.messages, person.conversations, person.sessions, person.observations)} == {
        2
    }
    assert not (person.deleted_ids.exists() or person.tombstones.exists() or b"Troms" in exported(me))
    assert undo(me, report) == undone

    again = imported(me, MOVE)
    assert (again["conversations"], again["messages"], again["learnt"]) == (1, 3, 2)


def test_undoing_takes_a_files_own_memories_and_those_whose_lines_were_deleted(me):
    listed = imported(me, "Has a cat called Pip.", format="memories", companion=None)
    chat = imported(me, MOVE)
    me.call("DELETE", f"/conversations/{me.person.conversations.get().client_id}")
    undo(me, chat)
    assert me.texts(None) == ["Has a cat called Pip"]
    undo(me, listed)
    assert me.texts(None) == []
    assert imported(me, "Has a cat called Pip.", format="memories")["memories"] == 1


def test_undoing_and_importing_again_does_not_bring_back_what_the_person_deleted(me):
    report = imported(me, MOVE)
    me.forget("Tromsø")
    undo(me, report)
    imported(me, MOVE)
    assert me.texts(None) == ["I am allergic to walnuts"]


def test_a_conversation_keeps_the_lines_of_an_earlier_import(me):
    imported(me, as_json([chatgpt("move", "I live in Tromsø.", start=LATER)]))
    undo(me, imported(me, MOVE))
    line = me.person.messages.get()
    assert (line.conversation.last_at, me.texts()) == (line.at, ["I live in Tromsø"])


def test_an_import_that_is_under_way_is_stopped_first(me, small_batches):
    report = imported(me, MOVE, wait=False)
    work_once()
    assert undo(me, report)["state"] == "cancelled"
    assert not (me.person.messages.exists() or me.person.memories.exists())


def test_a_restore_is_not_undone(me):
    report = imported(me, exported(me), companion=None)
    assert "cannot be undone" in me.send("POST", f"/imports/{report['id']}/undo").json()["detail"]


def test_memories_that_an_earlier_release_imported_are_traced_to_their_import(me):
    report = imported(me, as_json([{"id": "1", "memory": "Has a cat called Pip"}]))
    me.call("POST", "/memories", {"text": "I row."})
    me.person.observations.update(imported_at=None)
    import_module("memory_admin.transfer.migrations.0002_undoing").trace_memories_to_their_import(apps, None)
    undo(me, report)
    assert me.texts(None) == ["I row"]
