"""LoCoMo, LongMemEval and REALTALK as histories of lines, split into a part to learn from and a part to test on."""

import gzip
import json
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from companions.associations.graph import Graph, Heard, Rules
from companions.associations.hearing import heard_in
from companions.language.salience import SMALL_TALK, salience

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


def own_lines(chat: list[dict[str, str]]) -> History:
    return History([line["text"] for line in chat if line["role"] == "user"])


def without_small_talk(line: Heard) -> Heard:
    return [(stem, word) for stem, word in line if salience(stem, word) >= SMALL_TALK]


@dataclass(frozen=True)
class Corpora:
    folder: Path
    tuning: bool = False
    most: int | None = None
    """How many histories of each corpus take part."""

    def histories(self) -> dict[str, list[History]]:
        corpora = {
            "LoCoMo": [
                History([turn["text"] for session in _locomo_sessions(conversation) for turn in session])
                for conversation in self.locomo()
            ],
            "LongMemEval": [
                History([text for session in sessions for text in _user_lines(session)])
                for sessions in self._longmemeval()[: self.most]
            ],
            "REALTALK": [own_lines(chat) for chat in self.realtalk()],
        }
        return {name: histories for name, histories in corpora.items() if histories}

    def joined(self) -> History:
        """One long history. LongMemEval reuses sessions, and a copy would put the test lines among the learnt ones."""
        sessions = dict.fromkeys(_user_lines(session) for one in self._longmemeval() for session in one)
        return History([text for session in sessions for text in session])

    def locomo(self) -> list[dict[str, Any]]:
        return self._tuning_or_rest(self.people("locomo"), "LoCoMo")[: self.most]

    def realtalk(self) -> list[list[dict[str, str]]]:
        """Each person's first chat."""
        return [] if self.tuning else [person["chats"][0] for person in self.people("real-talk")][: self.most]

    def people(self, folder: str) -> list[dict[str, Any]]:
        return [json.loads(file.read_text(encoding="utf-8")) for file in sorted((self.folder / folder).glob("*.json"))]

    def _longmemeval(self) -> list[list[list[dict[str, str]]]]:
        """The sessions of each history."""
        with gzip.open(self.folder / "longmemeval.jsonl.gz", "rt", encoding="utf-8") as file:
            return [json.loads(row)["haystack_sessions"] for row in self._tuning_or_rest(list(file), "LongMemEval")]

    def _tuning_or_rest(self, items: list[Any], corpus: str) -> list[Any]:
        return items[: TUNING[corpus]] if self.tuning else items[TUNING[corpus] :]


def _locomo_sessions(conversation: dict[str, Any]) -> list[list[dict[str, str]]]:
    return list(takewhile(bool, (conversation.get(f"session_{number}", []) for number in count(1))))


def _user_lines(session: list[dict[str, str]]) -> tuple[str, ...]:
    return tuple(turn["content"] for turn in session if turn["role"] == "user")
