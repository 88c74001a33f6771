"""Lines a second into a SQLite file, beside la-caja's persistent mode, and what a read costs afterwards."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from benchmarks.associations.histories import History
from benchmarks.associations.peer import run_la_caja
from benchmarks.associations.verdicts import Verdict
from companions.accounts.caching import drop_cached
from companions.accounts.locking import locked
from companions.accounts.models import Organization, Person
from companions.associations import store
from companions.associations.graph import Rules
from companions.associations.lookup import look_up, overview
from companions.conversations.cast import put_companion
from companions.conversations.log import MAX_LINES, MAX_TEXT, Line, store_lines
from companions.conversations.models import Companion

# la-caja commits every mutation and slows as it grows, so both sides get only this many lines.
LINES = 180


def newcomer() -> tuple[Person, Companion]:
    organization, _ = Organization.objects.get_or_create(slug="benchmark")
    companion = put_companion(organization.pk, "ada", name="Ada", kind=Companion.Kind.COMPANION)
    return Person.objects.create(organization=organization), companion


def rates(history: History, la_caja: Path | None) -> Iterator[Verdict]:
    texts = history.texts[:LINES]
    ours = {"one line a request": _rate(texts, 1), "one request": _rate(texts, MAX_LINES)}
    print(f"        {_reads(history)}")
    if not la_caja:
        print("        " + "; ".join(f"{mode}: {rate:.0f} lines/s" for mode, rate in ours.items()))
        return
    run = run_la_caja(la_caja, History(texts).lines, consolidate_every=Rules().consolidate_every, durable=True)
    theirs = len(texts) / run["seconds"]
    for mode, rate in ours.items():
        figures = (
            f"{rate:.0f} lines/s against {theirs:.1f} ({rate / theirs:.0f} times), which holds {run['edges']} edges"
        )
        yield Verdict(f"durable ingest, {mode}", rate >= 20 * theirs, figures)


def _ingest(person: Person, companion: Companion, texts: list[str]) -> None:
    """Into the log, then the events and snapshots, then the graph that answers."""
    with locked(person):
        store_lines(person, conversation="chat", cast=[companion], lines=[Line("user", text) for text in texts])
    while store.catch_up(person):
        pass
    store.prime(person, companion, texts[-1], limit=8)


def _rate(texts: list[str], batch: int) -> float:
    person, companion = newcomer()
    start = time.perf_counter()
    for first in range(0, len(texts), batch):
        _ingest(person, companion, texts[first : first + batch])
    return len(texts) / (time.perf_counter() - start)


def _reads(history: History) -> str:
    person, companion = newcomer()
    _ingest(person, companion, history.texts[:MAX_LINES])
    hub = overview(person, companion).subjects[0]
    huge = (" ".join(history.texts) * 10)[:MAX_TEXT]
    marks = [time.perf_counter()]
    for text in history.texts[-200:]:
        store.prime(person, companion, text, limit=8)
        marks.append(time.perf_counter())
    turns = [(end - start) * 1000 for start, end in zip(marks, marks[1:], strict=False)]
    others = {
        "the main subject": lambda: look_up(person, companion, hub, other=hub, limit=200),
        f"ingesting {len(huge)} characters": lambda: _ingest(person, companion, [huge]),
        "priming from the store": lambda: (drop_cached(person.pk), store.prime(person, companion, hub, limit=8)),
    }
    report = [f"priming a line {median(turns):.2f} ms (p95 {quantiles(turns, n=20)[-1]:.2f})"]
    for name, action in others.items():
        start = time.perf_counter()
        action()
        report.append(f"{name} {(time.perf_counter() - start) * 1000:.0f} ms")
    return "; ".join(report)
