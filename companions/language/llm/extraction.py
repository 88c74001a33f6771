"""Claims by the model, each held to the line that it comes from. The built-in reader does what is left."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from companions.language.encoder import Encoder
from companions.language.facts import Fact, Verdict, describe, judge
from companions.language.facts.claims import fact_from
from companions.language.facts.extraction import FACTS_A_LINE, Reading, read_lines, reconciled
from companions.language.facts.lines import Line
from companions.language.facts.phrasing import LONGEST_FACT
from companions.language.facts.relations import OFF_LIMITS
from companions.language.facts.voice import speaker_of, unwrapped
from companions.language.guessing import guess_language
from companions.language.llm.asking import Model, Task
from companions.language.llm.grounding import is_quoted, keeps_to
from companions.language.llm.reading import storable
from companions.language.llm.trouble import Trouble
from companions.language.reader.heads import Mark
from companions.language.reader.labels import FLAGS, RELATIONS
from companions.language.reader.networks import TunedNetwork
from companions.language.secrets import holds_secret
from companions.language.terms import stems

# One call's worth. With its answer it fits a context of 4,096 tokens, the default of several local servers.
MESSAGES = 8
CHARACTERS = 4000
EARLIER_LINES, EARLIER_CHARACTERS = 2, 160
CLAIMED = [relation for relation in RELATIONS if not relation.startswith("ask_")]

EXTRACTION = Task(
    f"""You keep a notebook of durable facts about one person. You are given numbered messages that they wrote. \
"before" holds the lines said just before a message: they give it meaning, and no fact may come from them alone.
List each claim that a message states or takes for granted about the person or those close to them, and that will \
still matter in a month. A list is several claims, and a detail is a claim of its own.
Leave out questions, moods, hypotheticals, role-play, quoted text, code, one-off tasks, remarks on the assistant, \
passwords and keys. Most messages hold no claim.

For each claim give:
- message: its message's number.
- value: the fewest words of that message that name the thing, copied exactly.
- relation: one of {", ".join(CLAIMED)}. From "brief" to "style" they are standing wishes about replies.
- of: the relative, friend or pet that it is about, or what a favourite or a limit is of. Else "".
- flags: any of not (denied), past (held once), ended (just over), planned, new (replaces an earlier value), \
also (adds to another value), private (health, religion, politics, sexuality, money; choose it when in doubt).
- text: just this claim as a short first-person sentence that can be read alone, in the message's language and \
words. Add nothing.
"""
    + """
Answer in JSON. For example, to {"messages": [{"number": 1, "text": "how far is the moon?"}]} answer {"facts": []}, \
and to {"messages": [{"number": 1, "before": ["Other: what's your trade?"], "text": "welder, since school"}]} answer \
{"facts": [{"message": 1, "value": "welder", "relation": "job", "of": "", "flags": [], "text": "I am a welder"}]}""",
    key="facts",
    fields={
        "message": {"type": "integer"},
        "value": {"type": "string"},
        "relation": {"type": "string", "enum": CLAIMED},
        "of": {"type": "string"},
        "flags": {"type": "array", "items": {"type": "string", "enum": list(FLAGS)}},
        "text": {"type": "string"},
    },
)


@dataclass(frozen=True)
class Found(Reading):
    # False if the built-in reader had a hand in its claims.
    by_model: bool = False


def extract_with(
    model: Model, lines: Sequence[Line], encoder: Encoder | None, names: Collection[str] = ()
) -> list[Found]:
    """A line is not sent if it holds a secret, is too long for a call, or may be another speaker's."""
    found: dict[int, Found] = {}
    for batch in _batches(lines):
        numbered = {number: lines[index] for number, index in batch.items()}
        try:
            items = model.items(EXTRACTION, {"messages": [_shown(number, line) for number, line in numbered.items()]})
        except Trouble:
            continue
        read = _read_answer(items, numbered, encoder)
        if items and not any(one.facts for one in read.values()):
            model.on_trouble(Trouble("unreadable"))
        found |= {batch[number]: one for number, one in read.items()}

    # Requests are the built-in reader's in any case, with the memories that they make.
    results = []
    for index, reading in enumerate(read_lines(lines, encoder, names)):
        one = found.get(index, Found([], by_model=False))
        wanted = (
            reading.facts if not one.by_model else [fact for fact in reading.facts if _was_asked_for(fact, reading)]
        )
        more = [fact for fact in wanted if set(judge(fact, one.facts, encoder)) <= {Verdict.BOTH}]
        results.append(Found(one.facts + more, reading.requests, reading.tells_a_change, one.by_model))
    return results


def _was_asked_for(fact: Fact, reading: Reading) -> bool:
    return fact.frame.main.attribute == OFF_LIMITS or (fact.sure and reading.asks("remember") is not None)


def _earlier(line: Line) -> list[str]:
    """None of them is sent if a secret is among them."""
    secret = any(Line(turn.text, line.before[:n]).holds_secret for n, turn in enumerate(line.before))
    turns = () if secret else line.before[-EARLIER_LINES:]
    return [f"{'Person' if turn.own else 'Other'}: {turn.text[-EARLIER_CHARACTERS:]}" for turn in turns]


def _shown(number: int, line: Line) -> dict[str, Any]:
    return {"number": number, **({"before": _earlier(line)} if _earlier(line) else {}), "text": unwrapped(line.text)}


def _batches(lines: Sequence[Line]) -> Iterator[dict[int, int]]:
    """Each maps the numbers that the model sees to positions in `lines`."""
    batch: dict[int, int] = {}
    size = 0
    for index, line in enumerate(lines):
        if not line.text.strip() or len(line.text) > CHARACTERS or line.holds_secret or speaker_of(line.text):
            continue
        length = len(line.text) + sum(map(len, _earlier(line)))
        if batch and (len(batch) == MESSAGES or size + length > CHARACTERS):
            yield batch
            batch, size = {}, 0
        batch[len(batch) + 1] = index
        size += length
    if batch:
        yield batch


def _read_answer(items: list[dict[str, Any]], lines: dict[int, Line], encoder: Encoder | None) -> dict[int, Found]:
    facts: dict[int, list[Fact]] = {number: [] for number in lines}
    doubted: set[int] = set()
    for item in items[: MESSAGES * FACTS_A_LINE]:
        named = [number for number in lines if str(item.get("message")) == str(number) or len(lines) == 1]
        if named and (fact := _sound_fact(item, lines[named[0]], encoder)):
            facts[named[0]].append(fact)
        else:
            # The claim that it got wrong may be a real one, of the line that it names or of the one that it quotes.
            quoted = [number for number, line in lines.items() if is_quoted(str(item.get("value", "")), line.text)]
            doubted.update(named + quoted or lines)
    return {n: Found(reconciled(facts[n][:FACTS_A_LINE], encoder), by_model=n not in doubted) for n in lines}


def _sound_fact(item: dict[str, Any], line: Line, encoder: Encoder | None) -> Fact | None:
    value, relation, text, of, flags = (item.get(name) for name in ("value", "relation", "text", "of", "flags"))
    own, around = unwrapped(line.text), " ".join([*_earlier(line), unwrapped(line.text)])
    if not (isinstance(value, str) and isinstance(text, str) and relation in CLAIMED and is_quoted(value, own)):
        return None
    text = " ".join(storable(text).split())
    if len(text) > LONGEST_FACT or holds_secret(text) or not keeps_to(text, around, share=0.5):
        return None
    if set(stems(value)).isdisjoint(stems(text)):
        return None
    mark = Mark(
        value=storable(value),
        relation=relation,
        flags=frozenset(flag for flag in FLAGS if isinstance(flags, list) and flag in flags),
        of=storable(of) if isinstance(of, str) and is_quoted(of, around) else "",
        language=guess_language(text, around=own),
    )
    # A name or a number that only the other speaker gave is no evidence.
    if not keeps_to(text, f"{own} {mark.of}", share=0):
        return None
    fact = fact_from(text, [mark], TunedNetwork.version)
    read, said = describe([text, own], encoder)
    if _turns_it_round(fact, said):
        return None
    return replace(fact, category="sensitive" if read.category == "sensitive" else fact.category, vector=read.vector)


def _turns_it_round(fact: Fact, said: Fact) -> bool:
    """The reader finds this value in the line only as someone else's, or with the other polarity."""
    claim = fact.frame.main
    rivals = [
        one for one in said.frame.claims if one.attribute == claim.attribute and set(one.value) & set(claim.value)
    ]
    return bool(rivals) and all((one.subject, one.positive) != (claim.subject, claim.positive) for one in rivals)
