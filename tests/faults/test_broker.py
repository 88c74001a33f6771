from contextlib import suppress

import pytest

from memory_admin.celery import app


def test_a_connection_that_lost_redis_with_a_task_in_hand_closes_quietly(redis, tmp_path, monkeypatch):
    """The steps by which a Celery worker reconnects. An error in them ends the worker."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    connection = app.connection_for_read(redis.url)
    queue = connection.SimpleQueue("wake-ups")
    queue.put({})
    assert queue.get(timeout=60)
    # Like a worker, it has reads under way on more than one channel.
    other = connection.SimpleQueue("other", channel=connection.channel())
    with pytest.raises(other.Empty):
        other.get(timeout=0.01)
    redis.stop()
    with suppress(Exception):
        connection.collect()
    connection.close()
    assert not connection.connected
