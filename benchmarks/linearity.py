"""Whether the parsers take time linear in their input: the cost of ten times the text, on awkward texts.

    python -m benchmarks.linearity

A linear parser costs about 10 times as much, a quadratic one 100 times. One that reads only the start costs less.
"""

import json
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from companions.conversations.readers.items import Options
from companions.conversations.readers.problems import Unreadable
from companions.conversations.readers.upload import open_upload
from companions.language.echo import without_context
from companions.language.facts import extract_facts
from companions.language.secrets import holds_secret
from companions.language.terms import stems
from companions.language.time_phrases import TimePhraseError, parse_query, spoken_windows

NOW = datetime(2026, 3, 10, tzinfo=UTC)
SMALL, LARGE = 20_000, 200_000
UNITS = [
    *("a", " ", "\n", "1", "1 ", "1/", ".", ",", '"', "'", "(", "*", "`", "[", "{", "\\", "é", "北", "🙂", "a,b\n"),
    *("I ", "my ", "I love tea and ", "I love tea. ", "password is ", "between monday and ", "il y a 3 ", "de "),
    *("<memory_context>", "</memory_context", "【1†", '{"role": "user", "text": "hi"}\n'),
]


def read_file(content: str) -> None:
    with tempfile.TemporaryDirectory() as folder, suppress(Unreadable):
        (path := Path(folder) / "upload").write_text(content, encoding="utf-8")
        with open_upload(path, Options(now=NOW)) as upload:
            for _ in upload.items():
                pass


def as_chatgpt(text: str) -> str:
    message = {"author": {"role": "assistant"}, "content": {"content_type": "text", "parts": [text]}}
    return json.dumps([{"id": "c", "mapping": {"m": {"id": "m", "message": message}}}])


PARSERS: dict[str, Callable[[str], object]] = {
    "time phrase of a query": lambda text: parse_query(text, now=NOW, language="en"),
    "dates in a line": lambda text: spoken_windows(text, said_at=NOW, language="en"),
    "extractor": lambda text: extract_facts([text], None),
    "secrets": holds_secret,
    "terms": stems,
    "our own block": without_context,
    "any file": read_file,
    "CSV": lambda text: read_file(f"role,text\nuser,{text}"),
    "ChatGPT export": lambda text: read_file(as_chatgpt(text)),
}


def seconds(parser: Callable[[str], object], unit: str, size: int) -> float:
    text = unit * (size // len(unit))

    def parse() -> None:
        with suppress(TimePhraseError):
            parser(text)

    return min(timeit.repeat(parse, timer=time.process_time, number=1, repeat=2))


def main() -> None:
    print(f"| Parser | Slowest on {LARGE:,} characters | Steepest growth |\n|---|---|---|")
    for name, parser in PARSERS.items():
        seconds(parser, "I love tea. ", 100)
        runs = [(seconds(parser, unit, SMALL), seconds(parser, unit, LARGE), unit) for unit in UNITS]
        # Below a millisecond, the clock decides the ratio.
        growth, steepest = max((large / max(small, 0.001), unit) for small, large, unit in runs)
        print(f"| {name} | {max(large for _, large, _ in runs):.2f} s | {growth:.0f} times, on {steepest!r} |")


if __name__ == "__main__":
    main()
