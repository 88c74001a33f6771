"""Spreads each demo character's statements over months of conversations. The words are in one file per language."""

import random
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

from companions.conversations.log import Line

CAST = {
    "lena": ("Lena", "companion", "Warm and curious. Asks one good question at a time."),
    "marcus": ("Marcus", "companion", "Dry humour and straight answers. Likes a plan."),
    "sofia": ("Sofía", "companion", "Playful and well read. Always has a book or a recipe to suggest."),
    "desk": ("Desk", "agent", "A work agent for calendars, documents and follow-ups."),
    "travel": ("Travel", "agent", "A work agent that books trips."),
}
CHAPTER_DAYS = 40


@dataclass(frozen=True)
class Character:
    user_id: str
    name: str
    timezone: str
    language: str
    # Each is "companions: what is said", in the order of time.
    says: Sequence[str]
    talk: dict[str, Any]


@dataclass(frozen=True)
class Sitting:
    cast: list[str]
    lines: list[Line]


def characters() -> list[Character]:
    found = []
    for language in ("en", "es", "fr"):
        script = tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text(encoding="utf-8"))
        found += [Character(**person, language=language, talk=script["talk"]) for person in script["people"]]
    return found


def chapters(character: Character) -> Iterator[list[Sitting]]:
    """Three stretches of time, of which the last ends yesterday."""
    chance = random.Random(character.user_id)
    evening = datetime.now(ZoneInfo(character.timezone)).replace(hour=18, minute=0, second=0, microsecond=0)
    count = len(character.says)
    small_talk = {kind: chance.sample(character.talk[kind], len(character.talk[kind])) for kind in ("chat", "work")}
    sittings = []
    for number, entry in enumerate(character.says):
        cast, _, statement = entry.partition(": ")
        slugs = cast.split("+")
        topics = small_talk["work" if CAST[slugs[0]][1] == "agent" else "chat"]
        texts = [*topics[number % len(topics)], statement, chance.choice(character.talk["replies"])]
        days_ago = 1 + (count - 1 - number) * 3 * CHAPTER_DAYS // count
        start = evening - timedelta(days=days_ago, minutes=chance.randrange(-180, 540))
        lines = [
            Line(
                role="companion" if turn % 2 else "user",
                text=text,
                id=f"demo-{number}-{turn}",
                at=start + timedelta(seconds=50 * turn),
                companion=chance.choice(slugs) if turn % 2 else None,
            )
            for turn, text in enumerate(texts)
        ]
        sittings.append(Sitting(slugs, lines))
    for third in range(3):
        if chapter := sittings[third * count // 3 : (third + 1) * count // 3]:
            yield chapter
