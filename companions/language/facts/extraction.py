"""From lines to facts: keep the person's own voice, let the reader mark it, and put each claim in words."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

from companions.language.encoder import Encoder
from companions.language.facts.claims import LONGEST_READ, fact_from
from companions.language.facts.comparison import Verdict, covers, judge
from companions.language.facts.frames import CATEGORIES, SELF, Fact
from companions.language.facts.lines import Line
from companions.language.facts.phrasing import LONGEST_FACT, SURE_OF_CLAUSE, own_clause, phrased, plain_sentence
from companions.language.facts.relations import OFF_LIMITS
from companions.language.facts.requests import Request, off_limits, requests_among
from companions.language.facts.voice import aside_in, may_stage_a_story, own_words, speaker_of, unwrapped
from companions.language.facts.weighing import may_displace, weighed
from companions.language.reader.heads import Mark
from companions.language.reader.networks import Network, network_beside
from companions.language.reader.passages import passages
from companions.language.reader.reading import read
from companions.language.secrets import holds_secret, looks_like_code
from companions.language.terms import fold, stems

FACTS_A_LINE = 32

_HINT = 0.03
"""From this confidence, a mark can bear out a known memory."""
_FIRM_NEWS, _FIRM_CLAUSE, _FIRM_VALUE = 0.5, 0.72, 0.85
"""From these, news of a change, a whole clause and a bare value can replace a memory."""
_ASKED_FOR = 0.2
"""From this one, a claim is kept if the line asks for that."""
_LIKELY = 0.25
"""This is enough in a text that is known to be a fact, and for the end of something that is known."""
_SURE_OF_TYPED = 0.6
_NEWS = 0.2
_UNPROMOTABLE = ("relationship", "sensitive", "other")
# A secret could be the value of any of these, and the first few have no other use for a code.
_NO_CODES = frozenset({"style", "other", "name", "nickname"})
_LOOSE = _NO_CODES | {"uses", "owns", "limit", "birthday", "phone", "money"}


@dataclass(frozen=True)
class Reading:
    facts: list[Fact]
    """One for each claim, hints included."""
    requests: tuple[Request, ...] = ()
    tells_a_change: bool = False
    """It is worth asking whether the line ends a known fact, whatever was marked in it."""

    def asks(self, kind: str) -> Request | None:
        return next((request for request in self.requests if request.kind == kind), None)


def extract_facts(texts: Sequence[str], encoder: Encoder | None) -> list[list[Fact]]:
    """The durable facts that each message, read alone, states about its writer."""
    return [[fact for fact in one.facts if fact.sure] for one in read_lines([Line(text) for text in texts], encoder)]


def read_lines(lines: Sequence[Line], encoder: Encoder | None, names: Collection[str] = ()) -> list[Reading]:
    """A line under a speaker's label counts if that is among `names`."""
    network = network_beside(encoder)
    asides = ["" if speaker_of(line.text) else aside_in(line.text) for line in lines]
    lines = [
        Line(aside) if aside and not line.holds_secret else line for aside, line in zip(asides, lines, strict=True)
    ]
    marked = read([list(passages(own_words(line.text), line.before)) for line in lines], network)
    known_names = {word for name in names for word in fold(name).split()}
    found = []
    for line, one, aside in zip(lines, marked, asides, strict=True):
        speaker = speaker_of(line.text)
        own = not speaker or not known_names.isdisjoint(fold(speaker).split())
        reading = _reading(line, one.marks, network, encoder) if own else Reading([])
        found.append(replace(reading, tells_a_change=own and one.news >= _NEWS))
        if aside:
            found[-1] = replace(found[-1], requests=(*found[-1].requests, Request("earnest")))
        known_names.update(own_names([fact for fact in found[-1].facts if fact.sure]))
    vectors = iter(encoder.encode([f.text for one in found for f in one.facts if f.sure]) if encoder else ())
    for reading in found:
        with_vectors = [replace(fact, vector=next(vectors, None)) if fact.sure else fact for fact in reading.facts]
        reading.facts[:] = reconciled(with_vectors, encoder)
    return found


def _reading(line: Line, marks: Sequence[Mark], network: Network, encoder: Encoder | None) -> Reading:
    if staged := may_stage_a_story(line.text):
        [whole] = read([list(passages(unwrapped(line.text)[:LONGEST_READ]))], network, every_line=True)
        marks = [*marks, *(mark for mark in whole.marks if mark.relation in ("ask_story", "ask_earnest"))]
    reading = Reading([], requests_among(marks, line.text[:LONGEST_READ], staged=staged))
    remember, avoid = reading.asks("remember"), reading.asks("avoid")
    facts = list(islice(_facts(line, marks, network, _ASKED_FOR if remember else network.sure), FACTS_A_LINE))
    if line.holds_secret:
        return replace(reading, facts=facts)
    if remember and not any(fact.sure for fact in facts) and _can_be_kept_whole(remember.rest):
        facts = [replace(fact, firm=False) for fact in describe([remember.rest], encoder)]
    if avoid and avoid.subject:
        subject = off_limits(avoid, line.text)
        facts.append(fact_from(plain_sentence(subject), [subject], network.version))
    return replace(reading, facts=facts)


def _can_be_kept_whole(text: str) -> bool:
    return len(text) <= LONGEST_FACT and len(stems(text)) > 1 and not any(map(looks_like_code, text.split()))


def own_names(facts: Sequence[Fact]) -> list[str]:
    claims = (claim for fact in facts for claim in fact.frame.claims if claim.subject == SELF)
    return [word for claim in claims if claim.attribute in ("name", "nickname") for word in claim.value]


def describe(
    texts: Sequence[str], encoder: Encoder | None, categories: Sequence[str | None] | None = None
) -> list[Fact]:
    """A Fact for each text that is already known to be one, in the first or third person.

    A given category stands, unless it is promotable and the text reads as sensitive.
    """
    given = [None] * len(texts) if categories is None else categories
    if len(given) != len(texts):
        raise ValueError(f"{len(texts)} texts need as many categories, not {len(given)}")
    if any(category is not None and category not in CATEGORIES for category in given):
        raise ValueError(f"a category must be one of: {', '.join(CATEGORIES)}")
    # Someone may be waiting, and a frame that the small network made is read again later.
    network = network_beside(encoder, wait=False)
    whole = [list(passages(text[:LONGEST_READ])) for text in texts]
    marked = [one.marks for one in read(whole, network, every_line=True)]
    # Other tools store facts with no subject, which the reader takes for no one's: "Likes tea".
    unread = [number for number, marks in enumerate(marked) if not marks and texts[number][1:2].islower()]
    with_subject = [list(passages(f"User {texts[n][0].lower()}{texts[n][1:LONGEST_READ]}")) for n in unread]
    for number, one in zip(unread, read(with_subject, network, every_line=True), strict=True):
        marked[number] = [mark for mark in one.marks if mark.confidence >= _LIKELY and mark.value in texts[number]]
    vectors = iter(encoder.encode(texts) if encoder else ())
    facts = []
    for text, marks, category in zip(texts, marked, given, strict=True):
        claims = claims_among(marks, Line(text))
        best = max((mark.confidence for mark in claims), default=0)
        fact = fact_from(text, [mark for mark in claims if mark.confidence >= min(_LIKELY, best)], network.version)
        if not any(mark.confidence >= _SURE_OF_TYPED and may_displace(mark) for mark in claims):
            # It is kept in any case, but a doubtful reading must not displace another memory.
            fact = replace(fact, frame=replace(fact.frame, also=True))
        if not category or (fact.category == "sensitive" and category not in _UNPROMOTABLE):
            category = fact.category
        facts.append(replace(fact, category=category, vector=next(vectors, None)))
    return facts


def with_current_frames(facts: Sequence[Fact], encoder: Encoder | None) -> list[Fact]:
    """The same facts, with those read again that the first release or a lesser network has read."""
    version = network_beside(encoder, wait=False).version
    old = [fact for fact in facts if fact.frame.version < version and fact.frame.main.attribute != OFF_LIMITS]
    if all(fact.frame.version >= version for fact in facts):
        return list(facts)
    frames = {
        id(fact): replace(again.frame, listed=fact.frame.listed)
        for fact, again in zip(old, describe([fact.text for fact in old], encoder) if old else [], strict=True)
    }
    return [
        replace(fact, frame=frames.get(id(fact)) or replace(fact.frame, version=max(version, fact.frame.version)))
        for fact in facts
    ]


def claims_among(marks: Sequence[Mark], line: Line) -> list[Mark]:
    return [weighed(mark, line) for mark in marks if not mark.is_request]


def _facts(line: Line, marks: Sequence[Mark], network: Network, sure: float) -> Iterator[Fact]:
    claims = [mark for mark in claims_among(marks, line) if mark.confidence >= _HINT]
    if claims and line.holds_secret:
        claims = [mark for mark in claims if _is_clear_of_secrets(mark)]
    stated = [mark for mark in claims if mark.confidence >= sure]
    claims = [mark for mark in claims if not _is_half_an_event(mark, stated)]
    stated = [mark for mark in claims if mark.confidence >= sure]
    for mark in claims:
        if mark.confidence < sure and mark.relation != "event":
            # What lies ahead in a hint is mostly an occasion of something that holds already.
            mark = replace(mark, flags=mark.flags - {"planned"})
        text = phrased(mark, stated)
        if text and not holds_secret(text) and not (mark.relation in _NO_CODES and looks_like_code(mark.value)):
            text += "." if line.text.strip() == text + "." else ""
            fact = fact_from(text, [mark], network.version, stated)
            yield replace(fact, sure=mark.confidence >= sure, firm=_is_firm(mark, fact))


def _is_firm(mark: Mark, fact: Fact) -> bool:
    if fact.frame.changed:
        least = _LIKELY if mark.time == "ended" else _FIRM_NEWS
    else:
        least = _FIRM_CLAUSE if own_clause(mark) == fact.text.rstrip(".") and not fact.frame.past else _FIRM_VALUE
    return mark.confidence >= least and may_displace(mark)


def _is_half_an_event(mark: Mark, stated: Sequence[Mark]) -> bool:
    """The reader may mark an occasion and its place apart. The longer clause tells both."""
    longer = (one for one in stated if one.clause_confidence >= SURE_OF_CLAUSE and one.clause != mark.clause)
    return any(one.relation == mark.relation == "event" and mark.clause in one.clause for one in longer)


def _is_clear_of_secrets(mark: Mark) -> bool:
    """A secret's value may stand apart from the words that announce it, so a bare value is not trusted."""
    clause = own_clause(mark)
    if not clause or mark.clause_confidence < SURE_OF_CLAUSE or mark.relation in _LOOSE:
        return False
    return not holds_secret(clause) and not any(map(looks_like_code, clause.split()))


def reconciled(facts: Sequence[Fact], encoder: Encoder | None) -> list[Fact]:
    """Makes the facts of one line agree: drops repeats and what it corrects, and lets rivals stand side by side."""
    kept = dict(enumerate(sorted(facts, key=lambda fact: not fact.sure)))
    for first, second in combinations(range(len(facts)), 2):
        if first not in kept or second not in kept:
            continue
        one, other = kept[first], kept[second]
        [verdict] = judge(other, [one], encoder)
        if verdict is Verdict.SAME or covers(one, other) or (verdict is Verdict.REPLACES and not other.sure):
            del kept[second]
        elif other.sure and covers(other, one):
            del kept[first]
        elif verdict is Verdict.REPLACES and one.frame.changed != other.frame.changed:
            del kept[first if other.frame.changed else second]
        elif verdict is Verdict.REPLACES:
            kept |= {n: replace(kept[n], frame=replace(kept[n].frame, listed=True)) for n in (first, second)}
    return list(kept.values())
