"""Counts how often each word of the reader's examples is in a value or a name: python -m training.salience"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from companions.language.salience import endings_of
from companions.language.terms import content_terms, fold
from companions.language.words import CODES, FOLDER
from training.reader.examples import Example, all_examples

FEWEST_SPEAKERS = 3
"""A word of fewer people says more about them than about the language. It counts only towards its endings."""
FEWEST_FOR_ENDING = 20
HEADER = "# Written by `python -m training.salience`. The format is described in companions/language/salience.py."

_MID_SENTENCE = re.compile(r"(?<=[\w,] )\w{2,}")
_CONTRACTION = re.compile(r"\w+['’]\w+")


@dataclass
class Use:
    spellings: Counter[str] = field(default_factory=Counter)
    speakers: set[str] = field(default_factory=set)
    in_values: int = 0


def salience_file(examples: Iterable[Example]) -> str:
    uses: dict[str, Use] = defaultdict(Use)
    for example in examples:
        for stem, word, is_value in _words(example):
            uses[stem].spellings[fold(word)] += 1
            uses[stem].speakers.add(example.person)
            uses[stem].in_values += is_value
    said: Counter[str] = Counter()
    in_values: Counter[str] = Counter()
    for use in uses.values():
        [(word, _)] = use.spellings.most_common(1)
        for key in [word] if len(use.speakers) >= FEWEST_SPEAKERS else endings_of(word):
            said[key] += use.spellings.total()
            in_values[key] += use.in_values
    kept = sorted(key for key in said if not key.startswith("-") or said[key] >= FEWEST_FOR_ENDING)
    return "\n".join([HEADER, *(f"{key} {said[key]} {in_values[key]}" for key in kept), ""])


def _words(example: Example) -> Iterator[tuple[str, str, bool]]:
    """Stem, word, and whether it is in a labelled value or has the capital of a name."""
    claims = [label for label in example.labels if not label.relation.startswith("ask_")]
    spans = [label.value for label in claims] + [label.of[1] for label in claims if label.of and not label.of[0]]
    spans += [name.span() for name in _MID_SENTENCE.finditer(example.text) if name[0].istitle()]
    for term in content_terms(example.text):
        if fold(term.word).isalnum() and not term.word.isdigit():
            yield term.stem, term.word, any(start <= term.start < end for start, end in spans)
    # "It'll" is two stop words, but many type "itll", which would pass for a rare name.
    for contraction in _CONTRACTION.findall(example.text):
        if not content_terms(contraction):
            yield from ((term.stem, term.word, False) for term in content_terms(re.sub("['’]", "", contraction)))


def main() -> None:
    examples = all_examples()
    for code in CODES:
        text = salience_file(example for example in examples if example.language == code)
        (FOLDER / code / "salience.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
