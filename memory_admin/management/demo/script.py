"""Spreads each demo character's chats over four months. The words are in one file per language."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.resources import files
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
    # Sittings in the order of time, a blank line apart. Each is its cast, then "> the person" and "< a companion".
    chats: str


@dataclass(frozen=True)
class Sitting:
    cast: list[str]
    lines: list[Line]


def characters() -> list[Character]:
    found = []
    for language in ("en", "es", "fr"):
        script = tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text(encoding="utf-8"))
        found += [Character(**person, language=language) for person in script["people"]]
    return found


def chapters(character: Character) -> Iterator[list[Sitting]]:
    """Three stretches of time, of which the last ends yesterday."""
    chance = random.Random(character.user_id)
    evening = datetime.now(ZoneInfo(character.timezone)).replace(hour=18, minute=0, second=0, microsecond=0)
    written = character.chats.strip().split("\n\n")
    count = len(written)
    sittings = []
    for number, sitting in enumerate(written):
        cast, *texts = sitting.splitlines()
        slugs = cast.split("+")
        days_ago = 1 + (count - 1 - number) * 3 * CHAPTER_DAYS // count
        start = evening - timedelta(days=days_ago, minutes=chance.randrange(-180, 540))
        lines = [
            Line(
                role="user" if text[0] == ">" else "companion",
                text=text[2:],
                id=f"demo-{number}-{turn}",
                at=start + timedelta(seconds=50 * turn),
                companion=None if text[0] == ">" else chance.choice(slugs),
            )
            for turn, text in enumerate(texts)
        ]
        sittings.append(Sitting(slugs, lines))
    for third in range(3):
        if chapter := sittings[third * count // 3 : (third + 1) * count // 3]:
            yield chapter
