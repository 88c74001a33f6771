"""Chats with questions about them, read from the files of the sets that the benchmarks use."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

TURN = timedelta(seconds=20)
UNANSWERABLE = 5


class Line(NamedTuple):
    role: str
    text: str
    id: str
    at: datetime
    speaker: str | None = None
    session: str | None = None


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


def rows_of(history: History) -> list[dict[str, Any]]:
    """Its lines as the API takes them."""
    return [{**line._asdict(), "at": line.at.isoformat()} for line in history.lines]
