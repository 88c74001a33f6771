"""Cuts text into sentences and short phrases, always verbatim."""

import re

_BREAK = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])|\n")


def sentences(text: str) -> list[str]:
    return [sentence for part in _BREAK.split(text) if (sentence := part.strip())]


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut between words where there are any."""
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    return (head.rpartition(" ")[0] if " " in head[limit // 2 :] else head) + "…"
