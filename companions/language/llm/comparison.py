"""The model settles the comparisons that the built-in rules are unsure about, and no others."""

from collections.abc import Sequence

from companions.language.encoder import Encoder
from companions.language.facts import Fact, Verdict, judge
from companions.language.llm.asking import Model, Task
from companions.language.llm.grounding import numbers
from companions.language.llm.trouble import Trouble

CANDIDATES = 4
VERDICTS = {verdict.value: verdict for verdict in (Verdict.BOTH, Verdict.SAME, Verdict.REPLACES)}

COMPARISON = Task(
    """Compare a new fact about a person with each numbered known fact about them. The verdict is:
- same: they state one fact, in other words or another language, and neither adds anything.
- replaces: they cannot both be true now. A person has one home, name, age, employer or favourite of a kind at a time.
- both: anything else. A person has many likes, allergies, pets and languages. When in doubt, choose both.

Answer in JSON: {"verdicts": [{"known": 1, "verdict": "both" | "same" | "replaces"}]}""",
    key="verdicts",
    fields={"known": {"type": "integer"}, "verdict": {"type": "string", "enum": list(VERDICTS)}},
)


def judge_with(model: Model, new: Fact, known: Sequence[Fact], encoder: Encoder | None) -> list[Verdict]:
    """As `judge`. What the model leaves open stays unsure, so both facts are kept."""
    verdicts = judge(new, known, encoder)
    unsure = [index for index, verdict in enumerate(verdicts) if verdict is Verdict.UNSURE]
    # A fact that is known already was compared when it was new.
    if not unsure or Verdict.SAME in verdicts:
        return verdicts
    unsure.sort(key=lambda index: -_closeness(new, known[index]))
    asked = {str(number): index for number, index in enumerate(unsure[:CANDIDATES], 1)}
    data = {"new": new.text, "known": [{"number": int(n), "text": known[index].text} for n, index in asked.items()]}
    try:
        items = model.items(COMPARISON, data)
    except Trouble:
        return verdicts
    for item in items:
        index, verdict = asked.get(str(item.get("known"))), VERDICTS.get(str(item.get("verdict")).lower())
        if index is not None and verdict and (verdict is not Verdict.SAME or _may_be_same(new, known[index])):
            verdicts[index] = verdict
    return verdicts


def _closeness(one: Fact, other: Fact) -> float:
    return 0 if one.vector is None or other.vector is None else float(one.vector @ other.vector)


def _may_be_same(one: Fact, other: Fact) -> bool:
    """A wrong merge fakes a consensus, so the model's word is not taken against a differing number or negation."""
    ours, theirs = numbers(one.text), numbers(other.text)
    return one.frame.main.positive == other.frame.main.positive and not (ours and theirs and ours != theirs)
