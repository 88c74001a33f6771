import errno
import os
import time
import uuid
from contextlib import suppress
from unittest.mock import Mock

import pytest

from companions.accounts.locking import Stale
from companions.accounts.models import Person
from companions.conversations.readers import archive
from companions.errors import Invalid
from memory_admin.queue import spool
from memory_admin.transfer import importing, reading, uploads
from memory_admin.transfer.models import Import
from memory_admin.work.pipeline import work_once
from tests.export_samples import START, as_json, as_lines, chatgpt, imported, upload, zipped
from tests.people import Someone, settle

MOVE = chatgpt("move", "I live in Tromsø.", "Lovely!", "Any tips for the dark months?", "Get outside at noon.")
COUNTING = as_json([chatgpt("count", *(f"line {number}" for number in range(7)))])


def texts(someone):
    return list(someone.person.messages.order_by("number").values_list("text", flat=True))


def mem0(*memories, **fields):
    records = [{"id": text, "memory": text, "created_at": "2025-01-01T00:00:00Z", **fields} for text in memories]
    return as_json(records)


def test_an_export_becomes_lines_with_their_own_times_and_memories(me, spooled, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        report = imported(me, zipped({"conversations.json": as_json([MOVE])}))
    assert (report["state"], report["conversations"], report["messages"]) == ("done", 1, 4)
    assert me.person.messages.earliest("at").at.timestamp() == START + 1
    assert (me.texts(), report["learnt"], report["memories"]) == (["I live in Tromsø"], 1, 0)
    assert not spooled()
    assert Import.objects.get().options == {}


def test_an_old_fact_does_not_override_a_newer_one(me):
    me.say("lena", "I live in Porto.")
    imported(me, as_json([MOVE]))
    assert me.texts() == ["I live in Porto"]


def test_a_newer_export_adds_only_what_is_new_and_revives_nothing(me):
    imported(me, as_json([MOVE]))
    me.forget("Tromsø")
    me.call("DELETE", f"/messages/{me.person.messages.get(text='Lovely!').client_id}")
    newer = chatgpt("move", *(node["message"]["content"]["parts"][0] for node in [*MOVE["mapping"].values()][1:]), "Ta")
    report = imported(me, as_json([newer]))
    assert (report["conversations"], report["messages"], report["skipped"]) == (0, 1, {"duplicate": 3, "deleted": 1})
    assert me.texts(None) == []


def test_the_same_file_under_another_companion_fakes_no_consensus(me):
    imported(me, as_json([MOVE]))
    assert imported(me, as_json([MOVE]), companion="marcus")["messages"] == 0
    assert me.facts() == []


def test_new_lines_for_a_psychologist_do_not_join_a_companions_conversation(me):
    imported(me, as_json([chatgpt("c", "Hello")]))
    report = imported(me, as_json([chatgpt("c", "Hello", "Hi", "I am allergic to walnuts.")]), companion="doc")
    assert report["notices"] == {"psychologist": 2}
    assert me.person.messages.get(text="Hi").conversation.cast.get().slug == "doc"
    assert me.texts() == []


def test_a_memory_deleted_while_the_file_waits_is_not_brought_back(me):
    me.say("marcus", "I live in Tromsø.")
    imported(me, as_json([MOVE]), wait=False)
    me.forget("Tromsø")
    settle()
    assert me.texts(None) == []
    assert me.person.messages.get(imported=True, text__contains="Tromsø").withheld


def test_do_not_remember_and_documents_are_logged_but_not_learnt_from(me):
    assert imported(me, as_json([MOVE | {"is_do_not_remember": True}]))["notices"] == {"off_record": 4}
    imported(me, "# Diary\n\nI am a beekeeper.")
    assert me.texts() == []
    assert "beekeeper" in me.search("beekeeper")[0]["text"]


def test_missing_and_impossible_dates_and_characters_are_reported(me):
    rows = as_lines({"role": "user", "text": "a\0b"}, {"role": "user", "text": "c", "at": "2999-01-01"})
    assert imported(me, rows)["notices"] == {"replaced_characters": 1, "undated": 1, "future_date": 1}
    assert {line.at for line in me.person.messages.all()} == {Import.objects.get().created_at}


def test_mem0_records_are_memories_but_no_evidence_and_stay_deleted(me):
    records = mem0("Is allergic to walnuts", "Lives in Tromsø", "My password is hunter2!")
    first = imported(me, records)
    assert (first["memories"], first["skipped"]) == (2, {"secret": 1})
    me.say("marcus", "I am allergic to walnuts.")
    assert me.facts() == []
    me.forget("Tromsø")
    assert imported(me, records)["skipped"] == {"duplicate": 1, "deleted": 1, "secret": 1}
    assert len(me.memories(None)) == 1


def test_mem0_records_filed_under_an_agent_are_its_own(me):
    imported(me, mem0("Is allergic to walnuts"), companion="desk")
    assert "walnuts" in me.told("desk", "What am I allergic to?")
    assert "walnuts" not in me.told("lena", "What am I allergic to?")


@pytest.mark.parametrize(
    ("content", "query", "field"),
    [
        (b"%PDF-1.4", {}, "file"),
        (b"", {}, "file"),
        (COUNTING, {"companion": "nobody"}, "companion"),
        (COUNTING, {"companion": None}, "companion"),
        (COUNTING, {"date_order": "any"}, "date_order"),
        (mem0("Likes tea"), {"companion": "doc"}, "companion"),
        (b"Likes tea", {"companion": "doc", "format": "memories"}, "companion"),
    ],
    ids=range(7),
)
def test_a_refused_file_leaves_nothing_not_even_a_new_person(organization, spooled, content, query, field):
    response = upload(Someone(Person(organization=organization, user_id="new")), content, wait=False, **query)
    assert (response.status_code, response.json()["field"]) == (422, field)
    assert not (spooled() or Import.objects.exists() or Person.objects.exists())


def test_an_oversized_file_is_a_413(me, monkeypatch, spooled):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    for content in (b"x" * 1001, zipped({"a.txt": "x" * 1001})):
        assert upload(me, content).status_code == 413
    assert not spooled()


def test_only_so_many_imports_wait_at_once(me):
    statuses = [upload(me, COUNTING, wait=False).status_code for _ in range(uploads.MAX_UNDER_WAY + 1)]
    assert statuses == [202] * uploads.MAX_UNDER_WAY + [422]


def test_uploads_that_start_at_once_are_refused_before_their_bytes_are_read(me, spooled):
    begun = []

    def body():
        """While it arrives, the next upload starts."""
        begun.append(1)
        yield COUNTING[:10]
        with suppress(Invalid):
            start()
        yield COUNTING[10:]

    def start():
        lena = uploads.named_companion(me.person, "lena")
        uploads.start(me.person, body(), companion=lena, choices=uploads.Choices())

    start()
    assert len(begun) == len(spooled()) == Import.objects.count() == uploads.MAX_UNDER_WAY


def test_an_upload_that_a_killed_server_left_holds_its_place_only_for_a_while(me, spooled):
    for _ in range(uploads.MAX_UNDER_WAY):
        spool.write(spool.path_of(me.pk, uuid.uuid4()), [b"half"])
    assert upload(me, COUNTING, wait=False).status_code == 422
    os.utime(spooled()[0], (0, time.time() - spool.STALLED_SECONDS))
    assert upload(me, COUNTING, wait=False).status_code == 202


def test_a_full_disk_holds_an_import_up_and_does_not_end_it(me, monkeypatch):
    imported(me, COUNTING, wait=False)
    with monkeypatch.context() as full:
        full.setattr(importing, "store_read_lines", Mock(side_effect=OSError(errno.ENOSPC, "full")))
        for _ in range(importing.MAX_ATTEMPTS + 1):
            with pytest.raises(OSError, match="full"):
                importing.advance(me.person)
    settle()
    assert len(texts(me)) == 7


def test_a_cut_off_file_says_what_was_kept_and_the_whole_one_adds_the_rest(me):
    whole = as_json([MOVE, chatgpt("other", "Hello", "Hi")])
    response = upload(me, whole[:-60])
    assert response.status_code == 422
    assert "cut off" in response.json()["detail"] and "messages: 4" in response.json()["detail"]
    assert imported(me, whole)["messages"] == 2


def test_a_file_is_parsed_once_however_many_batches_it_takes(me, small_batches, monkeypatch):
    opened, real = [], reading.open_upload
    monkeypatch.setattr(reading, "open_upload", lambda *args, **named: opened.append(1) or real(*args, **named))
    assert imported(me, COUNTING)["messages"] == 7
    assert len(opened) == 1


def test_workers_in_different_processes_can_take_turns(me, small_batches, monkeypatch):
    job = imported(me, COUNTING, wait=False)["id"]
    processes = [{}, {}, {}]
    while importing.has_unfinished(me.person):
        processes.append(processes.pop(0))
        monkeypatch.setattr(spool, "_open", processes[0])
        importing.advance(me.person)
    assert texts(me) == [f"line {number}" for number in range(7)]
    assert me.call("GET", f"/imports/{job}")["skipped"] == []


def test_a_batch_overtaken_by_a_deletion_is_stored_the_next_time(me, small_batches):
    imported(me, COUNTING, wait=False)
    before = me.person
    me.call("DELETE", "/memories")
    with pytest.raises(Stale):
        importing.advance(before)
    settle()
    assert len(texts(me)) == 7


def test_a_live_line_is_learnt_from_before_the_import_ends(me, small_batches):
    imported(me, COUNTING, wait=False)
    work_once()
    me.say("lena", "I live in Porto.")
    assert me.texts() == ["I live in Porto"]
    assert importing.has_unfinished(me.person)


def test_cancelling_keeps_what_was_stored(me, small_batches):
    job = imported(me, COUNTING, wait=False)["id"]
    work_once()
    assert me.call("DELETE", f"/imports/{job}")["state"] == "cancelled"
    settle()
    assert len(texts(me)) == 2


def test_deleting_the_person_removes_their_upload(me, small_batches, spooled):
    imported(me, COUNTING, wait=False)
    work_once()
    me.call("DELETE")
    assert not (spooled() or spool._open)


def test_an_import_that_cannot_go_on_ends_with_its_cause(me, spooled):
    me.call("PUT", "/companions/pip", {"name": "Pip"})
    imported(me, COUNTING, wait=False)
    spooled()[0].unlink()
    imported(me, COUNTING, wait=False, companion="pip")
    me.call("DELETE", "/companions/pip")
    Import.objects.filter(uid=imported(me, COUNTING, wait=False)["id"]).update(attempts=importing.MAX_ATTEMPTS)
    settle()
    errors = [report["error"].split(".")[0] for report in me.call("GET", "/imports")["items"]]
    assert errors == [
        "The worker stopped again and again on this file",
        "The companion was deleted",
        "The uploaded file is gone",
    ]


def test_tidying_removes_only_old_files_that_no_import_needs(me, spooled):
    imported(me, COUNTING, wait=False)
    [needed] = spooled()
    for name in ("arriving", "abandoned"):
        needed.with_name(name).touch()
    for path in (needed, needed.with_name("abandoned")):
        os.utime(path, (0, 0))
    importing.tidy()
    assert {path.name for path in spooled()} == {needed.name, "arriving"}


def test_imports_and_the_export_are_for_their_owner_alone(me, teammate):
    job = imported(me, COUNTING)["id"]
    bound = me.with_personal_key("lena")
    assert upload(bound, COUNTING).status_code == bound.send("GET", "/export").status_code == 403
    assert Someone(teammate).send("GET", f"/imports/{job}").status_code == 404
    assert Someone(me.person, Someone(teammate).with_personal_key().key).send("GET", "/export").status_code == 404
