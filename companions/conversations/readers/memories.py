"""What an assistant remembers of someone, as text: ChatGPT's list with one memory a line, or Claude's prose."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from companions.language.lexicon import LEXICONS

from .archive import Source
from .dates import Clock
from .decoding import lines
from .items import MAX_TEXT_CHARACTERS, Fact, Item, Notice, Options, Pause, Skipped, stable_id
from .words import any_phrase, fold, phrases

LONGEST = 1000
REFERRING_BACK = set(phrases("referring_back"))

_SAVED = re.compile(r"^[#*\s]{0,8}model\sset\scontext", re.IGNORECASE | re.MULTILINE)
_HEADING = re.compile(r"#+ |```|[-*_=]{3,}$|([*_]{1,2})[^*_]+\1:?$")
_MARKER = re.compile(r"(?:[-*•–]|\d{1,4}[.)])\s+")
_DATED = re.compile(r"[\[(](?P<date>[^\[\]()]{4,40})[\])][\s.:–—-]*|(?P<bare>\d{1,4}[-/.]\d\d?[-/.]\d{1,4})[\s.:–—-]+")
_DATED_AT_END = re.compile(r"\s[\[(](?P<date>\d{4}-\d\d-\d\d)[\])]\.?$")
_NO_MEMORY = re.compile(rf"{any_phrase('memory_headings')}\W*$|confidence=\w+$", re.IGNORECASE)
_USER = re.compile(rf"{any_phrase('the_user')}\b", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---\n", re.DOTALL)
_SENTENCE_GAP = re.compile(r"(?<=[.!?])\s+(?=[^\sa-z\d])")
_ABBREVIATIONS = (re.escape(word) for lexicon in LEXICONS.values() for word in lexicon.abbreviations.split())
_SHORTENED = re.compile(rf"\b(?:{'|'.join(_ABBREVIATIONS)}|[a-z])\.$", re.IGNORECASE)
_SOURCE_TAG = re.compile(r"\[(?:stated|observed|inferred|unknown)\][\s.:–—-]*", re.IGNORECASE)


def is_list(head: str) -> bool:
    """Undated memories look like any other text, and a diary has dates too, so this asks for ChatGPT's own form."""
    rows = [row for row in map(_plainly_spaced, head.split("\n")[:200]) if row and not _HEADING.match(row)]
    dated = [(row, found) for row in rows if (found := _DATED.match(_unmarked(row))) and found["date"]]
    marks = [row[0].isdigit() or _USER.match(found.string, found.end()) for row, found in dated if _has_year(found)]
    return bool(_SAVED.search(head[:500])) or sum(map(bool, marks)) * 2 > len(rows)


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    # ChatGPT's whole prompt goes on after the saved memories, with its guesses and a digest of recent chats.
    in_saved = past_saved = False
    with source.text() as text:
        for number, row in enumerate(map(_plainly_spaced, lines(text, MAX_TEXT_CHARACTERS)), 1):
            if row.startswith("# ") or _SAVED.match(row):
                past_saved = (in_saved or past_saved) and not _SAVED.match(row)
                in_saved = bool(_SAVED.match(row))
                yield Pause()
            elif not any(map(str.isalpha, row)) or _HEADING.match(row) or _NO_MEMORY.match(row) or row.endswith(":"):
                yield Pause()
            elif past_saved:
                yield Skipped("not_speech")
            else:
                yield from _listed_memory(_unmarked(row), number, clock)


def _plainly_spaced(row: str) -> str:
    """Text that was copied from a web page has no-break spaces."""
    return " ".join(row.split())


def _unmarked(row: str) -> str:
    for pattern in (_MARKER, _SOURCE_TAG):
        row = row[found.end() :] if (found := pattern.match(row)) else row
    return row.replace("**", "")


def _has_year(dated: re.Match[str]) -> bool:
    return bool(re.search(r"\d{4}|\d[-/.]\d\d?[-/.]\d", dated[0]))


def _listed_memory(text: str, line: int, clock: Clock) -> Iterator[Item]:
    at = None
    if (dated := _DATED.match(text) or _DATED_AT_END.search(text)) and _has_year(dated):
        if at := clock.read(dated["date"] or dated["bare"], line):
            text = text[: dated.start()] + text[dated.end() :]
        else:
            yield Notice("unread_memory_date")
    yield _fact(text, at) if text.strip() else Skipped("empty")


def in_prose(text: str, at: datetime | None, names: Sequence[str], about: str = "") -> Iterator[Fact]:
    """A memory for each sentence. One that opens with "She" stays with the one that says who that is."""
    for row in map(str.strip, _FRONT_MATTER.sub("", text).splitlines()):
        if _HEADING.match(row):
            continue
        found: list[str] = []
        for sentence in filter(None, _SENTENCE_GAP.split(_unmarked(row))):
            refers_back = re.split(r"\W", fold(sentence))[0] in REFERRING_BACK
            goes_on = found and (refers_back or _SHORTENED.search(found[-1][-12:]))
            if goes_on and len(found[-1]) + len(sentence) < LONGEST:
                found[-1] += " " + sentence
            else:
                found.append(sentence)
        for memory in found:
            # Known by the file's words, which stay the same when the person changes their name.
            told = f"{about}: {memory}" if about else _without_own_name(memory, names)
            yield Fact(id=_fact(memory, at).id, text=told, at=at)


def _without_own_name(text: str, names: Sequence[str]) -> str:
    """With the name, "Noa keeps bees" would be read as a fact about someone else, and never be joined or replaced."""
    for name in (name for whole in names for name in (whole, *whole.split()[:1])):
        rest = text[len(name) + 1 :]
        if fold(text[: len(name) + 1]) == fold(name) + " " and rest[:1].islower():
            return rest[0].upper() + rest[1:]
    return text


def _fact(text: str, at: datetime | None) -> Fact:
    """Not known by its date, so that one which was deleted stays so however the list is pasted."""
    return Fact(id=stable_id("memories", text.strip(" .")), text=text.strip(), at=at)
