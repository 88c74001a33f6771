"""Finds the answer among what models put around it: reasoning, fences and prose."""

import json
import re
from itertools import islice
from typing import Any

from companions.language.characters import UNSTORABLE

_TAGS = ("think", "thinking", "reasoning")
_OPENS = re.compile(rf"<(?:{'|'.join(_TAGS)})>")
_CLOSES = re.compile(rf"</(?:{'|'.join(_TAGS)})>")
_LONGEST_TAG = len("</reasoning>")
_JSON_START = re.compile(r'\{\s*"|\[\s*\{')
# Each try may read to the end, so their number is what keeps the time linear.
_TRIES = 32


def storable(text: str) -> str:
    return UNSTORABLE.sub("", text)


def without_reasoning(text: str) -> str:
    """Some chat templates open the block themselves, so an end with no start counts too."""
    return _OPENS.split(_CLOSES.split(text)[-1], maxsplit=1)[0].strip()


def find_list(text: str, key: str) -> list[dict[str, Any]] | None:
    """The objects under `key` in the last JSON document that has it. A bare list of objects will do."""
    if text.strip("`json \n") == "[]":
        return []
    found, end = None, 0
    for start in islice(_JSON_START.finditer(text), _TRIES):
        if start.start() < end:
            continue
        try:
            document, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        items = document.get(key) if isinstance(document, dict) else document
        if isinstance(items, list) and all(isinstance(item, dict) for item in items):
            found = items
    return found


class ReasoningFilter:
    """Holds back a reasoning block at the start of a stream, wherever the pieces are cut."""

    def __init__(self) -> None:
        self._held, self._inside, self._answering = "", False, False

    def feed(self, piece: str) -> str:
        if self._answering:
            return piece
        self._held += piece
        if self._inside or _OPENS.match(self._held.lstrip()):
            *reasoning, rest = _CLOSES.split(self._held)
            self._inside = not reasoning or bool(_OPENS.match(rest.lstrip()))
            self._held = rest[-_LONGEST_TAG:] if self._inside else rest
            if self._inside:
                return ""
        self._held = self._held.lstrip()
        if any(f"<{tag}>".startswith(self._held) for tag in _TAGS):
            return ""
        self._answering = True
        return self._held
