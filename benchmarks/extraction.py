"""How well facts are extracted and compared, and how fast.

    python -m benchmarks.extraction [--data FOLDER] [--extractor built-in|words | --llm] [--errors]

FOLDER holds statements*.jsonl and pairs*.jsonl; docs/extraction.md describes them.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.llm_extractor import LLMExtractor
from companions.language.encoder import Encoder, get_encoder
from companions.language.facts import Fact, Verdict, extract_facts, judge
from companions.language.terms import fold

HELD_OUT = Path(__file__).parent / "data"

Row = dict[str, Any]
Report = Callable[[str], None]


@dataclass(frozen=True)
class Extractor:
    extract: Callable[[Sequence[str]], list[list[Fact]]]
    judge: Callable[[Fact, Sequence[Fact]], list[Verdict]]


def built_in(encoder: Encoder | None) -> Extractor:
    return Extractor(lambda texts: extract_facts(texts, encoder), lambda new, known: judge(new, known, encoder))


def with_default_encoder() -> Extractor:
    encoder = get_encoder()
    if encoder is None:
        raise SystemExit("The encoder could not be loaded. Use --extractor words to measure without it.")
    return built_in(encoder)


EXTRACTORS: dict[str, Callable[[], Extractor]] = {"built-in": with_default_encoder, "words": lambda: built_in(None)}


def score_statements(extractor: Extractor, rows: list[Row], report: Report) -> str:
    """Recall: labelled facts found. Precision: memories that hold a labelled fact and no passing talk."""
    count: Counter[str] = Counter()
    started = time.process_time()
    extracted = extractor.extract([row["text"] for row in rows])
    seconds = time.process_time() - started
    for row, facts in zip(rows, extracted, strict=True):
        for wanted in row["facts"]:
            categories = {fact.category for fact in facts if _holds(fact, wanted["key"])}
            count.update(wanted=1, found=bool(categories), filed=wanted["category"] in categories)
            count["exposed"] += wanted["category"] == "sensitive" and bool(categories - {"sensitive"})
            if wanted["category"] not in categories:
                report(f"{'/'.join(categories) or 'missed'}, not {wanted['category']} ({wanted['key']}): {row['text']}")
        for fact in facts:
            right = any(_holds(fact, wanted["key"]) for wanted in row["facts"])
            right = right and not any(_holds(fact, word) for word in row.get("exclude", []))
            count.update(kept=1, right=right, secrets=row["kind"] == "secret")
            if not right:
                report(f"junk: {fact.text} <- {row['text']}")
    return (
        f"{len(rows)} messages: precision {_share(count, 'right', 'kept')}, recall {_share(count, 'found', 'wanted')}, "
        f"category {_share(count, 'filed', 'found')}, secrets kept {count['secrets']}, "
        f"sensitive misfiled {count['exposed']}, {len(rows) / max(seconds, 1e-9):.0f} messages per CPU second"
    )


def score_pairs(extractor: Extractor, rows: list[Row], report: Report) -> str:
    """Each pair is two messages. A wrong merge and a wrong replacement both count as harm."""
    count: Counter[str] = Counter()
    earlier, later = (extractor.extract([row[side] for row in rows]) for side in ("a", "b"))
    for row, known, new in zip(rows, earlier, later, strict=True):
        verdicts = {verdict for fact in new for verdict in extractor.judge(fact, known)}
        outcome = "both" if verdicts else "missed"
        outcome = next((v.value for v in (Verdict.REPLACES, Verdict.SAME) if v in verdicts), outcome)
        wrong = outcome != row["label"]
        count.update(pairs=1, right=not wrong, harmful=wrong and outcome in ("same", "replaces"))
        if wrong:
            report(f"{outcome}, not {row['label']}: {row['a']} | {row['b']}")
    return f"{len(rows)} pairs: right {_share(count, 'right', 'pairs')}, harmful {_share(count, 'harmful', 'pairs')}"


def _holds(fact: Fact, word: str) -> bool:
    return fold(word) in fold(fact.text)


def _share(count: Counter[str], part: str, whole: str) -> str:
    return f"{count[part] / max(count[whole], 1):.3f}"


def read_rows(folder: Path, name: str) -> list[Row]:
    lines = (line for path in sorted(folder.glob(f"{name}*.jsonl")) for line in path.read_text("utf-8").splitlines())
    return [json.loads(line) for line in lines if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure fact extraction and comparison.")
    parser.add_argument("--data", type=Path, default=HELD_OUT, help="a folder of statements*.jsonl and pairs*.jsonl")
    parser.add_argument("--extractor", choices=EXTRACTORS, default="built-in")
    parser.add_argument("--llm", action="store_true", help="use the LLM that LLM_BASE_URL and LLM_MODEL name")
    parser.add_argument("--errors", action="store_true", help="list each mistake")
    options = parser.parse_args()
    statements, pairs = read_rows(options.data, "statements"), read_rows(options.data, "pairs")
    if not statements and not pairs:
        parser.error(f"{options.data} holds no statements*.jsonl or pairs*.jsonl")
    llm = LLMExtractor.from_environment() if options.llm else None
    extractor = Extractor(llm.extract, llm.judge) if llm else EXTRACTORS[options.extractor]()
    extractor.extract(["I live in Lisbon."])  # loading is not part of the time
    report: Report = print if options.errors else lambda _: None
    if statements:
        print(score_statements(extractor, statements, report))
    if pairs:
        print(score_pairs(extractor, pairs, report))
    if llm:
        print(llm.account())


if __name__ == "__main__":
    main()
