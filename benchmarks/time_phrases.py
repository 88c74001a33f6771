"""How many labelled time phrases get the right window, and what reading a line costs.

    python -m benchmarks.time_phrases FILE.jsonl [FILE.jsonl ...] [--lines even|odd] [--show-errors]

A row has `lang`, `kind`, `text`, `now`, `start` and `end` (UTC, end exclusive; null when the text has no time in it).
"""

import argparse
import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from timeit import timeit

from companions.language.time_phrases import TimePhraseError, Window, parse_query, spoken_windows


def utc(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def fits(row: dict[str, str], window: Window | None) -> bool:
    """Whole days must match, or stop at now. Parts of a day and rolling spans need only be close."""
    if window is None or not row["start"]:
        return window is None and not row["start"]
    start, end = utc(row["start"]), utc(row["end"])
    if row["kind"] not in ("part_of_day", "rolling"):
        return window.start == start and (window.end == end or utc(row["now"]) <= window.end <= end)
    widest = timedelta(hours=12) if row["kind"] == "part_of_day" else (end - start) * 1.35
    covered = min(end, window.end) - max(start, window.start)
    return covered >= (end - start) / 2 and window.end - window.start <= widest


def report_accuracy(rows: list[dict[str, str]], *, show_errors: bool) -> None:
    total: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for row in rows:
        try:
            window = parse_query(row["text"], now=utc(row["now"]), language=row["lang"]).window
        except TimePhraseError:
            window, correct = None, False
        else:
            correct = fits(row, window)
        total[row["lang"]] += 1
        right[row["lang"]] += correct
        if show_errors and not correct:
            got = window and f"{window.start:%F %R}..{window.end:%F %R}"
            print(f"{row['text']!r} at {row['now']}: {got}, not {row['start']}..{row['end']} ({row['kind']})")
    for language in sorted(total):
        print(f"{language} {right[language]}/{total[language]} = {right[language] / total[language]:.3f}")


def report_speed() -> None:
    now = datetime.now(UTC)

    def seconds(text: str, number: int) -> float:
        return timeit(lambda: spoken_windows(text, said_at=now, language="en"), number=number) / number

    plain = "That sounds lovely, and I think you should tell your sister how much it meant to you. "
    dated = "That sounds lovely, and last Friday I told my sister how much it had meant to me. "
    print(
        f"line with no time word {seconds(plain, 2000) * 1e6:.0f} µs, with a phrase {seconds(dated, 200) * 1e6:.0f} µs"
    )
    print(f"ten times the text costs {seconds(dated * 2500, 2) / seconds(dated * 250, 2):.1f} times as much")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--lines", choices=("even", "odd"), help="only these lines of each file, counting from 1")
    parser.add_argument("--show-errors", action="store_true")
    arguments = parser.parse_args()
    chosen = {"even": slice(1, None, 2), "odd": slice(0, None, 2), None: slice(None)}[arguments.lines]
    rows = [json.loads(line) for path in arguments.files for line in path.read_text("utf-8").splitlines()[chosen]]
    report_accuracy(rows, show_errors=arguments.show_errors)
    report_speed()


if __name__ == "__main__":
    main()
