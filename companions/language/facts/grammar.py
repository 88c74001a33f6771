"""Read a clause into a frame: who it is about, and what it claims."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import PARENTS, SELF, Claim, Frame
from companions.language.facts.language import Rule, group
from companions.language.facts.subjects import Subject, about_relative, find_subject
from companions.language.facts.wording import Key, Wording
from companions.language.terms import stems

# Their value is a short name, which ends where the circumstances begin: "in Leeds | with my sister".
_SHORT_VALUES = frozenset({
    "name", "nickname", "age", "home", "origin", "job", "role", "employer", "study", "team", "car", "phone",
    "favourite", "diet", "faith", "move",
})  # fmt: skip
# One clause often gives several of these: "I'm a 34-year-old nurse at St Mary's".
_COMBINABLE = frozenset({"name", "age", "job", "employer", "home", "origin"})
# These describe a person, so they do not fit "my car is 12 years old" or "my office is in Leeds".
_OF_A_PERSON = _COMBINABLE | frozenset({
    "role", "birthday", "status", "employment", "diet", "faith", "study", "speaks", "tenure",
})  # fmt: skip
_SOFTWARE = frozenset({"tool", "editor", "browser", "notebook", "database", "indent"})
_NOT_PLACES = _SOFTWARE | frozenset({"thing", "system", "device", "time", "subject", "job", "food", "carmake", "diet"})
_GOODS = {"carmake": "car", "device": "phone", "system": "system"}
_FIELD_OF = {"#lawyer": "#law", "#doctor": "#medicine", "#architect": "#architecture", "#engineer": "#engineering"}
_DEMONYM = re.compile(r"\w{4,}(?:ian|ish|ese)")


class _Reading(NamedTuple):
    claims: list[Claim]
    spent: list[tuple[int, int]]
    """The spans that only word the claim, such as "live in"."""
    ends: bool = False


def read(wording: Wording) -> Frame:
    subject = find_subject(wording)
    readings = _readings(wording, subject)
    spent = [subject.span, *(span for reading in readings for span in reading.spent)]
    keys = _distinct(key for key in wording.keys if not _within(key, spent) and key.key not in subject.who)
    claims = [claim for reading in readings for claim in reading.claims]
    if kind_of(subject.key) in ("kin", "pet"):
        claims = about_relative(wording, subject, claims, keys)
    elif claims and claims[0].attribute == "children":
        subject, claims, keys = Subject("#child"), [replace(claims[0], attribute="exists")], claims[0].value
    return Frame(
        subject=subject.key,
        who=subject.who,
        claims=tuple(claims or [Claim("", keys, not wording.search("negation"))]),
        keys=keys,
        names=_distinct(key for key in wording.keys if key.is_name),
        language=wording.language.code,
        past=bool(wording.search("past")) and not wording.search("still") and not any(r.ends for r in readings),
        changed=bool(wording.search("change")) or any(reading.ends for reading in readings),
        also=bool(wording.search("also")),
    )


def read_style(wording: Wording, frame: Frame) -> Frame:
    """Read a clause again, now that it is known to say how the person wants to be spoken to."""
    if frame.main.attribute == "nickname":
        return frame
    claims, spent = [], []
    for rule in wording.language.style:
        for match in rule.pattern.finditer(wording.plain):
            value = (rule.value,) if rule.value else _distinct(wording.keys_in(*(group(match, "v") or (0, 0))))
            if rule.needs and not any(kind_of(key) in rule.needs for key in value):
                continue
            phrase_start = wording.plain.rfind(",", 0, match.start()) + 1
            refused = bool(wording.search("refusal", phrase_start, match.start()))
            claims.append(Claim("style." + rule.attribute, value, refused == rule.denies))
            spent.append(match.span())
    # "No long texts, get to the point" asks for one thing.
    wanted = {claim.attribute for claim in claims if claim.positive and claim.value}
    claims = [claim for claim in claims if claim.positive or claim.attribute not in wanted]
    if not claims:
        keys = _distinct(key for key in wording.keys if not wording.match("refusal", key.start))
        return replace(frame, subject=SELF, claims=(Claim("", keys, not wording.search("refusal")),), keys=keys)
    keys = _distinct(key for key in wording.keys if not _within(key, spent))
    return replace(
        frame,
        subject=SELF,
        claims=tuple(dict.fromkeys(claims)),
        keys=keys,
        past=False,
        also=bool(wording.search("scoped")),
    )


def _readings(wording: Wording, subject: Subject) -> list[_Reading]:
    readings: list[_Reading] = []
    found: set[str] = set()
    for rule in wording.language.rules:
        if found and (rule.attribute not in _COMBINABLE or rule.attribute in found):
            continue
        reading = next(_apply(rule, wording, subject), None)
        if reading and not any(set(reading.claims[0].value) & set(r.claims[0].value) for r in readings):
            readings.append(reading)
            found.add(rule.attribute)
            if rule.attribute not in _COMBINABLE:
                break
    return readings


def _apply(rule: Rule, wording: Wording, subject: Subject) -> Iterator[_Reading]:
    for match in rule.pattern.finditer(wording.plain):
        span, topic, old = group(match, "v"), group(match, "topic"), group(match, "old")
        spent = [(match.start(), span[0]), (span[1], match.end())] if span else [match.span()]
        if span:
            keys = wording.keys_in(*(wording.shortened(span) if rule.attribute in _SHORT_VALUES else span))
        else:
            keys = [key for key in wording.keys if not _within(key, spent) and key.key not in subject.who]
            # In "Kyoto is one of my favourite cities", what is liked comes first.
            if rule.attribute == "like" and (subject.key != SELF or wording.search("speaker", 0, match.end())):
                keys = [key for key in keys if key.start > match.start()] or keys
        if rule.attribute in _OF_A_PERSON and _about_something_else(wording, match, subject):
            continue
        keys = [key for key in keys if not _within(key, [subject.span])]
        if rule.needs and not _has_kind(wording, keys, rule.needs):
            continue
        if "name" in rule.needs and span and keys[0].start != span[0]:
            continue  # "I'm a Scorpio"
        attribute, value = _refine(rule, wording, keys, span)
        if not value and rule.attribute != "exists":
            continue
        positive = _is_negated(wording, match, span) == rule.denies
        topics = _distinct(wording.keys_in(*topic) + wording.keys_in(*(group(match, "for") or (0, 0)))) if topic else ()
        claims = [Claim(attribute, value, positive, () if attribute in _GOODS.values() else topics)]
        if old and (left := _distinct(wording.keys_in(*old))):
            claims.append(Claim("prefer" if attribute == "prefer" else "any", left, False))
        yield _Reading(claims, spent, ends=(rule.ends and not positive) or rule.attribute == "move")


def _about_something_else(wording: Wording, match: re.Match[str], subject: Subject) -> bool:
    start = 0 if wording.match("owner") else wording.plain.rfind(",", 0, match.start()) + 1
    if wording.search("speaker", start, match.end()) or not wording.search("owner", start, match.start()):
        return False
    before = wording.keys_in(start, match.start())
    return any(not _within(key, [subject.span]) and wording.spelt(key) not in subject.who for key in before)


def _refine(rule: Rule, wording: Wording, keys: list[Key], span: tuple[int, int] | None) -> tuple[str, tuple[str, ...]]:
    """Let the kind of the value settle what the wording leaves open: a move to Porto, or to Linux."""
    attribute, value = rule.attribute, _distinct(keys)
    kinds = {kind_of(key) for key in value}
    if rule.value:
        return attribute, ("#" + rule.value if kind_of("#" + rule.value) else rule.value,)
    if attribute in ("name", "nickname"):
        return attribute, tuple(wording.spelt(key) for key in keys[:3])
    if attribute == "pronouns" and span:
        return attribute, tuple(wording.plain[span[0] : span[1]].split()[:2])
    if attribute in ("diet", "faith"):
        return attribute, tuple(key for key in value if kind_of(key) == attribute)
    if attribute in ("own", "use", "move", "switch", "property", "home") and (goods := sorted(kinds & _GOODS.keys())):
        # A Samsung fridge is no phone.
        return "own" if wording.search("other_goods", *(span or (0,))) else _GOODS[goods[0]], value
    if attribute == "move":
        return "home" if kinds & {"place", "nation"} else "switch", value
    if attribute == "role" and kinds == {"pastime"}:
        return "plays", value
    if attribute == "switch" and kinds == {"subject"}:
        return "study", value
    if attribute == "role" and value and set(value[:1]) <= PARENTS and kinds == {"kin", "number"}:
        return "children", tuple(key for key in value if kind_of(key) == "number")
    if attribute == "study" and kinds == {"nation"}:
        return "learning", value
    if attribute == "study":
        return attribute, tuple(_FIELD_OF.get(key, key) for key in value)
    if attribute == "home" and span and (wording.match("indefinite", span[0]) or kinds & _NOT_PLACES):
        places = [key for key in wording.keys_in(*span) if key.is_name or kind_of(key.key) in ("place", "nation")]
        places = [key for key in places if kind_of(key.key) not in _NOT_PLACES]
        if places and not {"#project", "#team"} & set(value):
            return attribute, _distinct(places)
        if kinds & _SOFTWARE:
            return "switch", value
        return "dwelling", _distinct(wording.keys_in(*span))
    if attribute == "employer" and kinds and kinds <= {"place", "nation"}:
        return "worksite", value
    if attribute == "employer" and kinds & {"time", "number"}:
        return "", value
    return attribute, value


def _has_kind(wording: Wording, keys: list[Key], kinds: frozenset[str]) -> bool:
    if "unknown" in kinds:
        return bool(keys) and not kind_of(keys[0].key) and not set(stems(keys[0].key)) <= wording.language.common
    if "name" in kinds and keys and keys[0].is_name and not kind_of(keys[0].key):
        return not _DEMONYM.fullmatch(keys[0].key)
    if "job" in kinds and any(key.key == "#student" or wording.match("past", key.start) for key in keys):
        return False
    return any(kind_of(key.key) in kinds for key in keys[:4])


def _is_negated(wording: Wording, match: re.Match[str], value: tuple[int, int] | None) -> bool:
    """A negation before the rule's words, right after them, or in a gap that they allow ("am not from")."""
    phrase_start = wording.plain.rfind(",", 0, match.start()) + 1
    end = value[0] if value and value[0] > match.start() else match.end() + 1
    if wording.match("negation", match.start()):
        return False  # the rule spells out its own negation: "no animal products"
    inside = wording.search("negation", match.start(), end) or wording.search("negation_after", match.start(), end)
    return bool(
        wording.search("negation", phrase_start, match.start())
        or wording.search("ceasing", max(phrase_start, match.start() - 12), match.start())
        or wording.match("negation_after", min(end, len(wording.plain)))
        or (inside and not wording.match("own_negation", match.start()))
    )


def _within(key: Key, spans: list[tuple[int, int]]) -> bool:
    return any(start <= key.start and key.end <= end for start, end in spans)


def _distinct(keys: Iterable[Key]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(key.key for key in keys))
