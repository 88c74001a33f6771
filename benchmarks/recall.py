"""Recall@10 of evidence lines on LoCoMo and LongMemEval, through the real log, worker step and search.

    python -m benchmarks.recall PATH [PATH ...] [--effort fast deep]

A path is a .json, .jsonl or .jsonl.gz file of either set's records, or a folder of such files.
"""

import argparse
import gzip
import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, takewhile
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.scratch_log import new_person, store
from companions.conversations.log import Line
from companions.conversations.search import index_lines, search

TURN = timedelta(seconds=20)
UNANSWERABLE = 5


@dataclass
class Question:
    text: str
    now: datetime
    evidence: set[str]


@dataclass
class History:
    dataset: str
    lines: list[Line]
    questions: list[Question]


def records(path: Path) -> Iterator[dict[str, Any]]:
    if path.is_dir():
        for child in sorted(path.glob("*.json*")):
            yield from records(child)
        return
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        content = [json.loads(row) for row in file] if ".jsonl" in path.suffixes else json.load(file)
    yield from content if isinstance(content, list) else [content]


def locomo(record: dict[str, Any]) -> History:
    talk, lines = record.get("conversation", record), []
    for session in takewhile(talk.get, (f"session_{number}" for number in count(1))):
        start = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for position, turn in enumerate(talk[session]):
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            role = "user" if turn["speaker"] == talk["speaker_a"] else "companion"
            at = start + position * TURN
            lines.append(Line(role, turn["text"] + photo, id=turn["dia_id"], at=at, speaker=turn["speaker"]))
    ids, questions = {line.id for line in lines}, []
    for asked in record["qa"]:
        cited = set(re.findall(r"D\d+:\d+", " ".join(asked.get("evidence", [])))) & ids
        if cited and asked["category"] != UNANSWERABLE:
            questions.append(Question(asked["question"], start + timedelta(days=1), cited))
    return History("LoCoMo", lines, questions)


def longmemeval(record: dict[str, Any]) -> History:
    def moment(written: str) -> datetime:
        return datetime.strptime(written, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)

    lines, evidence = [], set()
    for session, turns in enumerate(record["haystack_sessions"]):
        start = moment(record["haystack_dates"][session])
        for position, turn in enumerate(turns):
            name, text = f"{session}.{position}", turn["content"].replace("\x00", "")
            if text.strip():
                role = "user" if turn["role"] == "user" else "companion"
                lines.append(Line(role, text, id=name, at=start + position * TURN, session=str(session)))
            if turn.get("has_answer"):
                evidence.add(name)
    questions = [Question(record["question"], moment(record["question_date"]), evidence)] if evidence else []
    return History("LongMemEval", lines, questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--effort", nargs="+", choices=["fast", "deep"], default=["fast", "deep"])
    arguments = parser.parse_args()

    answers: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    indexing: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for record in (record for path in arguments.paths for record in records(path)):
        history = locomo(record) if "qa" in record else longmemeval(record)
        person = new_person()
        store(person, history.lines)
        started = time.perf_counter()
        while index_lines(person):
            pass
        indexing[history.dataset].append((len(history.lines), time.perf_counter() - started))
        for question in history.questions:
            for effort in arguments.effort:
                started = time.perf_counter()
                results = search(person, question.text, limit=10, now=question.now, effort=effort, lenient=True)
                seconds = time.perf_counter() - started
                found = question.evidence & {hit.message.client_id for hit in results.hits}
                answers[history.dataset, effort].append((len(found) / len(question.evidence), seconds))

    for (dataset, effort), rows in answers.items():
        recall, latency = mean(share for share, _ in rows), median(seconds for _, seconds in rows)
        print(f"{dataset} {effort}: recall@10 {recall:.3f} on {len(rows)} questions, p50 {latency * 1000:.1f} ms")
    for dataset, runs in indexing.items():
        print(f"{dataset}: {sum(n for n, _ in runs) / sum(seconds for _, seconds in runs):.0f} lines indexed a second")


if __name__ == "__main__":
    main()
