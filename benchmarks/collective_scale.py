"""The collective screen with 1,000 people and with 100,000, ten trace entries each, on PostgreSQL.

    DATABASE_URL=postgres://... python -m benchmarks.collective_scale

The database must be empty. Each size gets a schema of its own, and the two are measured in turn, request by request.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

AGENTS = ["Lena", "Marcus", "Sofia", "Desk", "Travel", "Billing", "Tutor", "Coach", "Quill"]

# Four ids in five are generated ones, the rest a host app's. Twenty people in all know Quill.
FILL = """
INSERT INTO accounts_person (id, password, organization_id, user_id, name, email, role, is_staff, is_active,
    memory_enabled, timezone, language, created_at, epoch, last_number, revision, memory_revision)
SELECT n, '!', 1, CASE WHEN n % 5 = 0 THEN 'customer-' || lpad(n::text, 6, '0') ELSE 'u_' || left(md5(n::text), 16) END,
    '', '', 'member', false, true, true, 'UTC', '', now(), 0, 0, 0, 0
FROM generate_series(1, {people}) n;

INSERT INTO collective_personrollup (person_id, organization_id, user_id, folded_id, agent_ids, keys, has_memory,
    facts, profile_version, last_pass_at, failing, deep_due)
SELECT id, 1, user_id, user_id, to_jsonb(agents),
    (SELECT jsonb_object_agg(key, null) FROM (
        SELECT encode(substr(user_id, start, size)::bytea, 'hex')
        FROM generate_series(1, length(user_id)) start, generate_series(1, 2) size
        UNION ALL SELECT 'agent' || unnest(agents)) pieces(key)),
    true, 1 + id % 3, 1, now() - (id * 7919 % {people}) * interval '30 days' / {people}, '', false
FROM (SELECT *, ARRAY[1 + id % 3, CASE WHEN id % ({people} / 20) = 0 THEN 9 ELSE 4 + id % 5 END] agents
      FROM accounts_person) people;

INSERT INTO memories_memory (id, person_id, uid, text, category, status, note, frame, vector, encoder, said_at,
    to_review, created_at)
SELECT 3 * person_id + k, person_id, md5((3 * person_id + k)::text)::uuid, 'Works on project ' || k, 'project',
    'current', '', '{{}}', '', '', last_pass_at, false, last_pass_at
FROM collective_personrollup, generate_series(0, facts - 1) k;

INSERT INTO collective_fact (id, person_id, memory_id, category, status, reason, confidence, evidence, sessions,
    first_confirmed, last_confirmed, promoted_at)
SELECT id, person_id, id, category, 'active', '', 0.75,
    jsonb_build_array(jsonb_build_object('companion', 1, 'at', said_at - interval '1 day'),
                      jsonb_build_object('companion', 4, 'at', said_at)),
    2, said_at - interval '1 day', said_at, said_at
FROM memories_memory;

INSERT INTO collective_profile (person_id, version, fact_ids, prose, to_write, created_at)
SELECT person_id, 1, jsonb_build_array(3 * person_id), '', false, last_pass_at FROM collective_personrollup;

INSERT INTO collective_traceentry (organization_id, person_id, event, fact_id, details, at)
SELECT 1, person_id, event, CASE WHEN k < 4 THEN 3 * person_id END,
    CASE WHEN k < 4 THEN '{{"confidence": 0.75, "sessions": 2}}' WHEN k = 4 THEN '{{"version": 1}}'
         ELSE '{{"kind": "incremental", "counts": {{"checked": 1}}, "duration_ms": 4}}' END::jsonb,
    last_pass_at - k * interval '1 hour'
FROM collective_personrollup, generate_series(0, 9) k, LATERAL (SELECT CASE
    WHEN k = 0 THEN 'promoted' WHEN k = 1 AND person_id % 30 = 0 THEN 'discrepancy' WHEN k < 4 THEN 'reinforced'
    WHEN k = 4 THEN 'profile_regenerated' ELSE 'pass_completed' END) chosen(event);

INSERT INTO collective_dailycount (organization_id, day, event, count)
SELECT 1, at::date, event, count(*) FROM collective_traceentry GROUP BY 2, 3;

INSERT INTO collective_organizationrollup (organization_id, people, facts, profiles, last_pass_at)
SELECT 1, count(*), sum(facts), count(*), max(last_pass_at) FROM collective_personrollup;
"""


@dataclass(frozen=True)
class Sample:
    elapsed: float
    cpu: float
    queries: int


def use(people: int) -> None:
    with connection.cursor() as cursor:
        # Parallel workers would spend CPU time that is not counted.
        cursor.execute(f"SET search_path TO people_{people}; SET max_parallel_workers_per_gather = 0")


def give_defaults_to_the_database(model: Any) -> None:
    """So that `FILL` need not name every column."""
    with connection.schema_editor(atomic=False) as editor:
        for field in model._meta.concrete_fields:
            if isinstance(default := field.get_default(), str | int):
                table, value = model._meta.db_table, editor.quote_value(default)
                editor.execute(f'ALTER TABLE {table} ALTER "{field.column}" SET DEFAULT {value}')


def fill(people: int) -> None:
    from collective.models import PersonRollup, TraceEntry
    from collective.search_keys import keys_for
    from companions.accounts.models import Organization, Person
    from companions.conversations.cast import put_companion
    from companions.memories.models import Memory

    with connection.cursor() as cursor:
        cursor.execute(f"CREATE SCHEMA people_{people}")
    use(people)
    call_command("migrate", verbosity=0, skip_checks=True)
    organization = Organization.objects.create(slug="benchmark", name="Benchmark")
    for name in AGENTS:
        put_companion(organization.pk, name.lower(), name=name, kind="agent")
    for model in (Person, Memory):
        give_defaults_to_the_database(model)
    # Building an index afterwards is several times quicker than keeping it up.
    indexes = [(model, index) for model in (PersonRollup, TraceEntry) for index in model._meta.indexes]
    with connection.schema_editor(atomic=False) as editor, connection.cursor() as cursor:
        for model, index in indexes:
            editor.remove_index(model, index)
        cursor.execute(FILL.format(people=people))
        for model, index in indexes:
            editor.add_index(model, index)
        cursor.execute("ANALYZE")
    sample = PersonRollup.objects.get(pk=2)
    assert sample.keys == keys_for(sample.user_id, sample.agent_ids), "the SQL no longer writes what a pass writes"


def cases(people: int) -> dict[str, dict[str, str]]:
    from collective.models import PersonRollup, TraceEntry
    from collective.screen.people import ORDERS
    from collective.screen.trace import LATEST_FIRST
    from companions.paging import paginate

    def halfway(rows: Any, order: list[str]) -> str:
        middle = rows.order_by(*order)[rows.count() // 2]
        name = order[0].lstrip("-")
        later = rows.filter(**{f"{name}__lte": getattr(middle, name)})
        if name == "facts":
            later = later.filter(facts__lt=middle.facts) | later.filter(pk__lte=middle.pk)
        return paginate(later, order, cursor=None, limit=1).next or ""

    someone = PersonRollup.objects.get(pk=people // 2 + 1).user_id
    day = str((timezone.now() - timedelta(days=15)).date())
    return {
        "list": {},
        "list by user id": {"sort": "user"},
        "list by facts, halfway": {"sort": "-facts", "people_after": halfway(PersonRollup.objects, ORDERS["-facts"])},
        "search: whole id": {"q": someone},
        "search: 5 characters inside an id": {"q": someone[7:12]},
        "search: 3 characters": {"q": "a7f"},
        "search: 1 character, no match": {"q": "z"},
        "search: a fifth of the ids": {"q": "customer"},
        "search: that fifth, sorted last": {"q": "customer", "sort": "-user"},
        "search: four fifths, by user id": {"q": "u_", "sort": "user"},
        "search: common agent": {"q": "lena"},
        "search: rare agent": {"q": "quill"},
        "detail": {"user": someone},
        "trace, halfway": {"trace_after": halfway(TraceEntry.objects, LATEST_FIRST)},
        "trace: rare event": {"event": "discrepancy"},
        "trace: one day": {"since": day, "until": day},
    }


def signed_in_admin() -> Client:
    from companions.accounts.models import Person, Role

    Person.objects.filter(pk=1).update(role=Role.ORGANIZATION_ADMIN)
    client = Client(headers={"Host": "localhost"})
    client.force_login(Person.objects.get(pk=1))
    return client


def cpu_seconds() -> float:
    """Of this process and its database backend. Unlike elapsed time, a busy machine barely changes it."""
    info = connection.connection.info
    backend = Path(f"/proc/{info.backend_pid}")
    if info.host not in ("127.0.0.1", "localhost") or not backend.exists():
        return math.nan
    if (backend / "comm").read_text().strip() != "postgres":
        return math.nan
    if (backend / "schedstat").exists():
        return time.process_time() + int((backend / "schedstat").read_text().split()[0]) / 1e9
    ticks = sum(map(int, (backend / "stat").read_text().split()[13:15]))
    return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")


def measure(client: Client, query: dict[str, str]) -> Sample:
    with CaptureQueriesContext(connection) as queries:
        cpu, started = cpu_seconds(), time.perf_counter()
        response = client.get("/collective/", query)
        elapsed, cpu = time.perf_counter() - started, cpu_seconds() - cpu
    assert response.status_code == 200, response.status_code
    return Sample(1000 * elapsed, 1000 * cpu, len(queries))


def report(samples: dict[tuple[str, int], list[Sample]], sizes: list[int]) -> None:
    print(f"Medians, with {sizes[0]:,} / {sizes[1]:,} people\n")
    print("| Page | Elapsed, ms | Ratio | CPU, ms | Ratio | Queries |\n|---|---|---|---|---|---|")
    for name in dict.fromkeys(name for name, _ in samples):
        both, cells = [samples[name, people] for people in sizes], [name]
        for figure in ("elapsed", "cpu"):
            small, large = (statistics.median(getattr(sample, figure) for sample in runs) for runs in both)
            cells += [f"{small:.0f} / {large:.0f}", f"{large / small:.1f}"]
        print("|", " | ".join([*cells, " / ".join(str(runs[0].queries) for runs in both)]), "|")


def run(sizes: list[int], rounds: int, *, reuse: bool) -> None:
    # A pooled connection would not keep its search path.
    del connection.settings_dict["OPTIONS"]["pool"]
    if not reuse:
        if connection.introspection.table_names():
            sys.exit("The database must be empty.")
        for people in sizes:
            print(f"Filling {people:,} people", file=sys.stderr)
            fill(people)
    clients, queries = {}, {}
    for people in sizes:
        use(people)
        clients[people], queries[people] = signed_in_admin(), cases(people)
    samples = defaultdict(list)
    for turn in range(rounds + 1):
        for name in queries[sizes[0]]:
            for people in sizes if turn % 2 else reversed(sizes):
                use(people)
                sample = measure(clients[people], queries[people][name])
                if turn:
                    samples[name, people].append(sample)
    report(samples, sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, nargs=2, default=[1_000, 100_000], metavar=("FEW", "MANY"))
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--reuse", action="store_true", help="measure again what an earlier run filled")
    options = parser.parse_args()
    if not os.environ.get("DATABASE_URL"):
        parser.error("set DATABASE_URL to an empty PostgreSQL database")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(MEMORY_ADMIN_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="memory_admin.settings")
        django.setup()
        run(options.people, options.rounds, reuse=options.reuse)


if __name__ == "__main__":
    main()
