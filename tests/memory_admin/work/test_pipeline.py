from datetime import timedelta

import pytest
from django.utils import timezone

from companions.conversations.models import LineIndex, Message
from memory_admin.queue import jobs
from memory_admin.queue.health import worker_health
from memory_admin.queue.models import Job
from memory_admin.work import learning, upkeep
from memory_admin.work.isolation import retry_lines
from memory_admin.work.pipeline import work_once
from tests.people import Someone, day, settle


def test_a_leased_person_is_left_alone_until_the_lease_expires(me):
    me.say("lena", "I love jazz.", wait=False)
    killed = jobs.claim()
    assert killed and not work_once()
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    settle()
    assert me.texts() == ["I love jazz"] and not Job.objects.exists()


def test_a_request_that_arrives_as_the_worker_finishes_is_not_lost(me):
    me.say("lena", "Hello", wait=False)
    job = jobs.claim()
    me.say("lena", "I love jazz.", wait=False)
    assert not jobs.finish(job)
    jobs.release(job, served=True)
    settle()
    assert me.texts() == ["I love jazz"]


def test_live_chat_goes_before_background_work(me, teammate):
    jobs.request_for_all([teammate.pk])
    me.say("lena", "Hello", wait=False)
    assert jobs.claim().person_id == me.pk


def test_the_sweep_finds_pending_lines_that_have_no_job(me):
    me.say("lena", "I love jazz.", wait=False)
    Job.objects.all().delete()
    assert not worker_health().running
    upkeep.sweep()
    assert (worker_health().running, worker_health().backlog) == (True, 1)
    settle()
    assert me.texts() == ["I love jazz"]


def test_a_line_that_always_crashes_extraction_is_set_aside_and_the_rest_goes_on(me, monkeypatch, caplog):
    extract = learning.read_lines

    def crashing(lines, *rest, **more):
        if any("Tromsø" in line.text for line in lines):
            raise ValueError(lines)
        return extract(lines, *rest, **more)

    with monkeypatch.context() as patch:
        patch.setattr(learning, "read_lines", crashing)
        lines = [
            {"role": "user", "text": text, "id": text[2:6]}
            for text in ("I love jazz.", "I live in Tromsø.", "I play chess.")
        ]
        reply = me.send(
            "POST", "/messages", {"conversation": "c", "companions": ["lena"], "messages": lines}, wait=True
        )
    assert reply.status_code == 503 and "“live”" in reply.json()["detail"]
    assert me.texts() == ["I love jazz", "I play chess"]
    assert list(Message.objects.filter(set_aside=True).values_list("error", flat=True)) == ["ValueError"]
    assert retry_lines(Message.objects.all()) == 1
    settle()
    assert "I live in Tromsø" in me.texts()


def test_a_line_that_kills_the_worker_is_set_aside_too(me, monkeypatch):
    extract = learning.read_lines

    def killing(lines, *rest, **more):
        if any("Tromsø" in line.text for line in lines):
            raise SystemExit
        return extract(lines, *rest, **more)

    monkeypatch.setattr(learning, "read_lines", killing)
    me.say("lena", "I live in Tromsø.", wait=False)
    me.say("lena", "I love jazz.", wait=False)
    for _ in range(5):
        with pytest.raises(SystemExit):
            settle()
        Job.objects.update(lease_until=day(0))
    settle()
    assert me.texts() == ["I love jazz"] and Message.objects.get(set_aside=True).error == "WorkerLost"


def test_waiting_with_no_worker_ends_in_a_clear_error_and_keeps_the_line(me, settings):
    settings.REDIS_URL, settings.WAIT_SECONDS = "redis://127.0.0.1:1", 0.05
    body = {"conversation": "c", "companions": ["lena"], "messages": [{"role": "user", "text": "I love jazz."}]}
    reply = me.send("POST", "/messages", body, wait=True)
    assert reply.status_code == 503 and "worker" in reply.json()["detail"] and me.search("jazz")


def test_without_the_encoder_it_runs_on_words_and_catches_up_later(me, teammate, settings, encoder):
    real, settings.ENCODER = settings.ENCODER, "none"
    me.agree("I work as a beekeeper.")
    me.say("lena", "The automobile would not start this morning.", day(3))
    upkeep.sweep()
    assert worker_health().encoder == "off" and len(me.facts()) == 1
    assert me.search("automobile") and not me.search("coche averiado")

    settings.ENCODER = real
    for _ in range(2):
        upkeep.sweep()
        settle()
    assert set(LineIndex.objects.values_list("encoder", flat=True)) == {encoder.name}
    assert me.person.memories.get().encoder == encoder.name and me.search("el coche no arranca esta mañana")
    assert not Someone(teammate).memories()


def test_a_waiting_caller_is_served_though_more_lines_keep_coming(me, monkeypatch):
    me.say("lena", "I love jazz.", wait=False)
    monkeypatch.setattr("memory_admin.work.pipeline.write_prose", lambda person: bool(me.say("lena", "Hi", wait=False)))
    work_once()
    assert Job.objects.values_list("served", "asked").get() == (1, 2)


def test_waiting_for_a_resent_line_that_was_set_aside_fails_again(me, monkeypatch):
    monkeypatch.setattr(learning, "read_lines", lambda *arguments: 1 / 0)
    body = {"conversation": "c", "companions": ["lena"], "messages": [{"role": "user", "text": "Hi", "id": "x"}]}
    assert [me.send("POST", "/messages", body, wait=True).status_code for _ in range(2)] == [503, 503]
