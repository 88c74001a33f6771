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
    language: str = "en"


def histories(path: Path) -> Iterator[History]:
    """From a file of any of the kinds below, or a folder of them."""
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.suffix == ".txt":
            yield script(file)
        elif {".json", ".jsonl"} & set(file.suffixes):
            for record in records(file):
                read = locomo if "qa" in record else batches if "batches" in record else longmemeval
                yield read(record)


def records(path: Path) -> Iterator[dict[str, Any]]:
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


def batches(record: dict[str, Any]) -> History:
    """`batches` are lists of messages as the API takes them, and `questions` are [text, time, ids of the evidence]."""
    lines = [
        Line(row["role"], row["text"], row["id"], datetime.fromisoformat(row["at"]), row.get("speaker"))
        for batch in record["batches"]
        for row in batch
    ]
    questions = [Question(text, datetime.fromisoformat(now), set(ids)) for text, now, ids in record["questions"]]
    return History("Chats", lines, questions)


def script(path: Path) -> History:
    """Named after its language. `@` starts a session, `>` is the person, `<` their companion and `?` a question.

    A line may end in a `{label}`, and a question ends in the labels of its evidence.
    """
    lines: list[Line] = []
    questions, at = [], datetime.min.replace(tzinfo=UTC)
    for row in path.read_text(encoding="utf-8").splitlines():
        mark, (text, _, labels) = row[0], row[2:].removesuffix("}").partition(" {")
        if mark == "@":
            at = datetime.fromisoformat(text).replace(tzinfo=UTC)
        elif mark == "?":
            questions.append(Question(text, at + timedelta(days=1), set(labels.split())))
        elif mark != "#":
            at += TURN
            lines.append(Line("user" if mark == ">" else "companion", text, labels or str(len(lines)), at))
    assert all(question.evidence <= {line.id for line in lines} for question in questions), "a label is missing"
    return History(f"Written chat ({path.stem})", lines, questions, language=path.stem)


def rows_of(history: History) -> list[dict[str, Any]]:
    """Its lines as the API takes them."""
    return [{**line._asdict(), "at": line.at.isoformat()} for line in history.lines]
