"""LoCoMo and LongMemEval as histories of lines, split into a part to learn from and a part to test on."""

import gzip
import json
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from companions.associations.graph import Graph, Heard, Rules
from companions.associations.hearing import heard_in

LEARNT_SHARE = 0.6
TUNING = {"LoCoMo": 1, "LongMemEval": 5}
"""How many histories of each corpus, from the start, are for choosing constants and count in no verdict."""


@dataclass
class History:
    texts: list[str]

    @cached_property
    def lines(self) -> list[Heard]:
        return [line for line in map(heard_in, self.texts) if line]

    @property
    def past(self) -> list[Heard]:
        return self.lines[: int(len(self.lines) * LEARNT_SHARE)]

    @property
    def future(self) -> list[Heard]:
        return self.lines[int(len(self.lines) * LEARNT_SHARE) :]


def learn(lines: list[Heard], rules: Rules | None = None) -> Graph:
    graph = Graph(rules or Rules())
    for line in lines:
        graph.hear(line)
    return graph


def stems_of(line: Heard) -> list[str]:
    return [stem for stem, _ in line]


def locomo(data: Path, *, tuning: bool = False) -> list[dict[str, Any]]:
    files = _share(sorted((data / "locomo").glob("*.json")), "LoCoMo", tuning)
    return [json.loads(file.read_text(encoding="utf-8")) for file in files]


def locomo_sessions(conversation: dict[str, Any]) -> list[list[dict[str, str]]]:
    return list(takewhile(bool, (conversation.get(f"session_{number}", []) for number in count(1))))


def longmemeval(data: Path, *, tuning: bool = False) -> list[list[list[dict[str, str]]]]:
    """The sessions of each history."""
    with gzip.open(data / "longmemeval.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(row)["haystack_sessions"] for row in _share(list(file), "LongMemEval", tuning)]


def corpora(data: Path, *, tuning: bool = False) -> dict[str, list[History]]:
    return {
        "LoCoMo": [
            History([turn["text"] for session in locomo_sessions(conversation) for turn in session])
            for conversation in locomo(data, tuning=tuning)
        ],
        "LongMemEval": [
            History([text for session in sessions for text in _user_lines(session)])
            for sessions in longmemeval(data, tuning=tuning)
        ],
    }


def joined(data: Path, *, tuning: bool = False) -> History:
    """One long history. LongMemEval reuses sessions, and a copy would put the test lines among the learnt ones."""
    sessions = dict.fromkeys(_user_lines(session) for one in longmemeval(data, tuning=tuning) for session in one)
    return History([text for session in sessions for text in session])


def _user_lines(session: list[dict[str, str]]) -> tuple[str, ...]:
    return tuple(turn["content"] for turn in session if turn["role"] == "user")


def _share(items: list[Any], corpus: str, tuning: bool) -> list[Any]:
    return items[: TUNING[corpus]] if tuning else items[TUNING[corpus] :]
