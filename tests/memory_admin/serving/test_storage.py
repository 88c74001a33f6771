"""A database that is busy with a writer, out of room, or read-only."""

import errno
import threading
from contextlib import contextmanager

import psycopg
import pytest
from django.db import connection, transaction
from django.db.models import F
from django.db.utils import DatabaseErrorWrapper

from companions.accounts.models import ApiKey, Person
from companions.impatience import sqlite_patience
from memory_admin.doors.api.app import api
from memory_admin.queue import storage

PAGES = ["/chat/", "/history/?q=jazz", "/settings/memory/", "/settings/export/", "/healthz", "/readyz"]
QUERY = {"q": "jazz", "day": "2026-03-02", "companion": "lena", "term": "jazz"}


@pytest.fixture(autouse=True)
def _room_again(monkeypatch):
    monkeypatch.setattr(storage, "_full_until", 0.0)


@contextmanager
def a_writer_at_work():
    """Whatever would wait for it fails instead."""
    holding, done = threading.Event(), threading.Event()

    def write():
        with transaction.atomic():
            for model in (Person, ApiKey):
                model.objects.update(name=F("name"))
            holding.set()
            done.wait()
        connection.close()

    writer = threading.Thread(target=write)
    writer.start()
    holding.wait()
    try:
        with sqlite_patience(1) if connection.vendor == "sqlite" else postgres_setting("lock_timeout", 1):
            yield
    finally:
        done.set()
        writer.join()


@contextmanager
def postgres_setting(name, value):
    connection.cursor().execute(f"SET {name} = {value}")
    try:
        yield
    finally:
        connection.cursor().execute(f"RESET {name}")


@pytest.mark.django_db(transaction=True)
def test_no_read_waits_for_a_writer_and_a_keys_use_is_noted_afterwards(me, owner, client):
    me.agree("I love jazz.")
    reader = me.with_personal_key()
    client.force_login(owner)
    routes = [path for path, methods in api.get_openapi_schema()["paths"].items() if "get" in methods]
    own = [path.partition("{user}")[2] for path in routes if "{user}" in path and path.count("{") == 1]
    with a_writer_at_work():
        replies = {path: reader.send("GET", path, **QUERY) for path in own}
        replies |= {path: client.get(path, follow=True) for path in PAGES}
        assert {path: reply.status_code for path, reply in replies.items() if reply.status_code >= 500} == {}
        assert b"jazz" in replies["/export"].getvalue() and "jazz" in reader.told("lena", "What music do I love?")
        assert owner.keys.get().last_used_at is None
    assert me.call("GET", "/keys")["items"][0]["last_used_at"]


def database_error(cause):
    with pytest.raises(Exception) as raised, DatabaseErrorWrapper(type("Wrapper", (), {"Database": psycopg})):
        raise cause
    return raised.value


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 507),
        (OSError(errno.EDQUOT, "Disk quota exceeded"), 507),
        (database_error(psycopg.errors.DiskFull()), 507),
        (database_error(psycopg.errors.ReadOnlySqlTransaction()), 503),
        (database_error(psycopg.errors.AdminShutdown()), 503),
    ],
    ids=["disk", "quota", "postgres-full", "postgres-read-only", "postgres-down"],
)
def test_a_failure_of_storage_says_when_to_come_back_from_a_view_or_a_middleware(
    me, owner, client, monkeypatch, error, status
):
    def fail(*arguments, **options):
        raise error

    client.force_login(owner)
    client.raise_request_exception = False
    monkeypatch.setattr("memory_admin.doors.api.base.caller_for", fail)
    monkeypatch.setattr("companions.accounts.sessions.SessionStore.load", fail)
    for reply in (me.send("GET"), client.get("/settings/memory/")):
        assert (reply.status_code, reply["Retry-After"]) == (status, "5")
    client.cookies.clear()
    assert client.get("/readyz").json()["disk"] == ("full" if status == 507 else "ok")


@pytest.mark.django_db(transaction=True)
@pytest.mark.skipif(connection.vendor != "postgresql", reason="hosted PostgreSQL turns read-only when it is full")
def test_a_read_only_database_is_not_ready_but_answers_reads(me, client):
    with postgres_setting("default_transaction_read_only", "on"):
        ready = client.get("/readyz")
        assert (ready.status_code, ready.json()["database"], me.send("GET").status_code) == (503, "read-only", 200)
    assert client.get("/readyz").status_code == 200
