"""Faults on real PostgreSQL, Redis and Celery processes. Each run must end as the calm one does."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from redis import Redis as RedisClient

from tests.faults.cluster import Cluster
from tests.faults.workload import FORGOTTEN, SCRIPT, Workload
from tests.people import day
from tests.services import eventually


class Sabotaged(Cluster):
    """With four worker processes and two beats. Every task is delivered twice throughout."""

    def __init__(self, folder):
        super().__init__(folder, "--concurrency=4", "--include=tests.faults.sabotage", beats=2)
        self.api = self.server.new_organization()

    def value(self, query):
        with psycopg.connect(self.database) as connection:
            return connection.execute(query).fetchone()[0]

    @contextmanager
    def stopping_writers_at(self, table):
        """Gives a function that returns once some process stands in mid-transaction before that table."""
        waiting = (
            "SELECT count(*) FROM pg_stat_activity "
            f"WHERE wait_event_type = 'Lock' AND query ~ '^INSERT INTO \"?{table}'"
        )
        with psycopg.connect(self.database) as connection:
            connection.execute(f"LOCK TABLE {table} IN SHARE MODE")
            yield lambda: eventually(lambda: self.value(waiting), what=f"a write to {table}", every=0.2)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Sabotaged(tmp_path_factory.mktemp("cluster")) as running:
        yield running
    assert not any(word in running.server.log.read_text() for word in ("Lisbon", "beekeeper", "Poisonville"))


@pytest.fixture(scope="module")
def calm(embedded):
    """The end state of the same workload on SQLite, with nothing going wrong."""
    workload = Workload(embedded.new_organization("calm"), "calm")
    workload.write()
    states = workload.end_state()
    assert len(states[0]["lines"]) == len(SCRIPT) + 1 and len(states[0]["facts"]) == 3
    assert FORGOTTEN.rstrip(".") not in str(states)
    return states


@pytest.mark.parametrize("table", ["memories_observation", "collective_traceentry"], ids=["extraction", "pass"])
def test_a_worker_killed_in_the_middle_of(cluster, calm, table):
    workload = Workload(cluster.api, table)
    # Beforehand, or it would be a deletion that is caught at the table, and not the worker.
    for user in workload.users:
        workload.forget(user)
    workload.end_state()
    with ThreadPoolExecutor(1) as pool:
        with cluster.stopping_writers_at(table) as until_caught:
            done = pool.submit(workload.write)
            until_caught()
            cluster.kill_worker()
        cluster.start_worker()
        done.result()
    assert workload.end_state() == calm


def test_messages_are_taken_while_redis_hangs_or_is_down_and_the_sweep_catches_up(cluster, calm):
    workload = Workload(cluster.api, "down")
    cluster.redis.process.send_signal(signal.SIGSTOP)
    workload.write(workload.users[:1])
    cluster.redis.stop()
    workload.write(workload.users[1:])
    cluster.redis.start()
    assert not workload.refusals and workload.end_state() == calm


def test_flushing_redis_loses_nothing_and_a_message_that_always_crashes_extraction_is_set_aside(cluster, calm):
    workload = Workload(cluster.api, "flushed")
    workload.say(workload.users[0], "lena", "I come from Poisonville.", -2)
    with ThreadPoolExecutor(1) as pool, RedisClient.from_url(cluster.redis.url) as redis:
        done = pool.submit(workload.write)
        eventually(lambda: redis.flushall() and done.done())
        done.result()
    states = workload.end_state()
    states[0]["lines"].remove("m-2")
    assert states == calm
    assert cluster.value("SELECT array_agg(error) FROM conversations_message WHERE set_aside") == ["ValueError"]


def test_a_restart_of_postgresql_gives_a_clear_503_and_then_all_goes_on(cluster, calm):
    workload = Workload(cluster.api, "restart")
    with ThreadPoolExecutor(1) as pool:
        with (
            pytest.raises(psycopg.OperationalError),
            cluster.stopping_writers_at("conversations_message") as until_caught,
        ):
            done = pool.submit(workload.write)
            until_caught()
            cluster.postgres.stop()
        page = cluster.api.get(f"{cluster.server.url}/healthz")
        cluster.postgres.start()
        done.result()
    assert page.status_code == 503 and "database is unavailable" in workload.refusals[0]
    assert workload.end_state() == calm


def test_an_import_goes_on_after_everything_is_killed_in_the_middle_of_it(cluster, calm):
    workload = Workload(cluster.api, "importing")
    rows = [{"role": "assistant", "text": f"Line {n}", "at": day(0, n).isoformat()} for n in range(600)]
    stored = "SELECT count(*) FROM conversations_message WHERE imported"
    cluster.api.put("/users/importer", json={})
    with ThreadPoolExecutor(1) as pool:
        with cluster.stopping_writers_at("conversations_lineindex") as until_caught:
            file = "\n".join(map(json.dumps, rows))
            cluster.api.post("/users/importer/imports", content=file, params={"companion": "lena"}).raise_for_status()
            until_caught()
            done = pool.submit(workload.write)
            cluster.server.kill()
            cluster.kill_worker()
        assert 0 < cluster.value(stored) < len(rows)
        cluster.start_worker()
        cluster.server.start()
        done.result()
    assert workload.end_state() == calm
    assert cluster.value(stored) == cluster.value(stored.replace("*", "DISTINCT text")) == len(rows)
