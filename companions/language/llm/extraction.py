"""Facts by the model, each held to the message that it quotes. The built-in extractor does what is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from companions.language.encoder import Encoder
from companions.language.facts import CATEGORIES, Fact, Frame, Verdict, describe, extract_facts, judge
from companions.language.llm.asking import Model, Task
from companions.language.llm.grounding import is_quoted, keeps_to
from companions.language.llm.reading import storable
from companions.language.llm.trouble import Trouble
from companions.language.secrets import holds_secret
from companions.language.terms import stems

# One call's worth. With its answer it fits a context of 4,096 tokens, the default of several local servers.
MESSAGES = 8
CHARACTERS = 4000
LONGEST_FACT = 300
FACTS_A_MESSAGE = 32
SELF = Frame().subject

EXTRACTION = Task(
    """You keep a notebook of durable facts about one person. You are given numbered messages that they wrote.
List each fact that they state about themselves or those close to them, and that will still hold in a month.
Leave out questions, moods, hypotheticals, role-play, quoted text, code, one-off tasks, remarks on the assistant, \
passwords and keys. Most messages hold no fact.

For each fact give:
- message: its message's number.
- quote: the words of that message that state it, copied exactly.
- text: the one fact as a short first-person sentence that can be read alone, in the message's language and words. \
Keep negations, and words such as "now" or "no longer". Add nothing.
- category: identity (name, age, home, job, languages), preference (likes, habits), project (ongoing work, plans), \
constraint (allergies, diet, limits), style (how they want to be answered), relationship (anything about a relative, \
friend or pet), sensitive (health, religion, politics, sexuality, money trouble; choose it when in doubt) or other.

Answer in JSON. For example, to {"messages": [{"number": 1, "text": "how far is the moon?"}]} answer {"facts": []}, \
and to {"messages": [{"number": 1, "text": "any tips? been a welder since school"}]} answer \
{"facts": [{"message": 1, "quote": "been a welder since school", "text": "I am a welder", "category": "identity"}]}""",
    key="facts",
    fields={
        "message": {"type": "integer"},
        "quote": {"type": "string"},
        "text": {"type": "string"},
        "category": {"type": "string", "enum": list(CATEGORIES)},
    },
)


@dataclass(frozen=True)
class Found:
    facts: list[Fact]
    # False if the built-in extractor had a hand in it.
    by_model: bool


def extract_with(model: Model, texts: Sequence[str], encoder: Encoder | None) -> list[Found]:
    """A message that holds a secret is not sent, nor one that is too long for a call."""
    found: dict[int, Found] = {}
    for batch in _batches(texts):
        try:
            items = model.items(EXTRACTION, {"messages": [{"number": n, "text": texts[i]} for n, i in batch.items()]})
        except Trouble:
            continue
        read = _read_answer(items, {number: texts[index] for number, index in batch.items()}, encoder)
        if items and not any(one.facts for one in read.values()):
            model.on_trouble(Trouble("unreadable"))
        found |= {batch[number]: one for number, one in read.items()}

    left = [index for index in range(len(texts)) if index not in found or not found[index].by_model]
    for index, facts in zip(left, extract_facts([texts[index] for index in left], encoder), strict=True):
        sound = found[index].facts if index in found else []
        more = [fact for fact in facts if set(judge(fact, sound, encoder)) <= {Verdict.BOTH}]
        found[index] = Found(sound + more, by_model=False)
    return [found[index] for index in range(len(texts))]


def _batches(texts: Sequence[str]) -> Iterator[dict[int, int]]:
    """Each maps the numbers that the model sees to positions in `texts`."""
    batch: dict[int, int] = {}
    size = 0
    for index, text in enumerate(texts):
        if not text.strip() or len(text) > CHARACTERS or holds_secret(text):
            continue
        if len(batch) == MESSAGES or size + len(text) > CHARACTERS:
            yield batch
            batch, size = {}, 0
        batch[len(batch) + 1] = index
        size += len(text)
    if batch:
        yield batch


def _read_answer(items: list[dict[str, Any]], messages: dict[int, str], encoder: Encoder | None) -> dict[int, Found]:
    facts: dict[int, list[Fact]] = {number: [] for number in messages}
    doubted: set[int] = set()
    for item in items[: MESSAGES * FACTS_A_MESSAGE]:
        named = [number for number in messages if str(item.get("message")) == str(number) or len(messages) == 1]
        if named and (fact := _sound_fact(item, messages[named[0]], encoder)):
            facts[named[0]].append(fact)
        else:
            # The fact that it got wrong may be a real one, of the message that it names or of the one that it quotes.
            quoted = [number for number, text in messages.items() if is_quoted(str(item.get("quote", "")), text)]
            doubted.update(named + quoted or messages)
    return {number: Found(_side_by_side(facts[number], encoder), number not in doubted) for number in messages}


def _sound_fact(item: dict[str, Any], message: str, encoder: Encoder | None) -> Fact | None:
    quote, text, category = item.get("quote"), item.get("text"), item.get("category")
    if not (isinstance(quote, str) and isinstance(text, str) and is_quoted(quote, message)):
        return None
    quote, text = storable(quote), " ".join(storable(text).split())
    if len(text) > LONGEST_FACT or not stems(text) or holds_secret(text) or not keeps_to(text, message, share=0.5):
        return None
    fact, said = describe([text, quote], encoder, [category if category in CATEGORIES else None, None])
    if fact.frame.subject == SELF != said.frame.subject or judge(fact, [said], encoder) == [Verdict.REPLACES]:
        return None
    if fact.frame.subject != SELF and fact.category not in ("sensitive", "other"):
        return replace(fact, category="relationship")
    return fact


def _side_by_side(facts: list[Fact], encoder: Encoder | None) -> list[Fact]:
    """Rivals said in one breath both hold. A change goes last, where it replaces what it corrects."""
    facts = sorted({fact.text: fact for fact in facts}.values(), key=lambda fact: fact.frame.changed)[:FACTS_A_MESSAGE]
    rivals = {
        fact.text
        for one, other in combinations(facts, 2)
        if one.frame.changed == other.frame.changed and judge(one, [other], encoder) == [Verdict.REPLACES]
        for fact in (one, other)
    }
    return [replace(fact, frame=replace(fact.frame, listed=True)) if fact.text in rivals else fact for fact in facts]
