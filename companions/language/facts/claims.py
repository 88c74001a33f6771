"""From what the reader marked to a fact: its claims as keys, and its category."""

from collections.abc import Iterable, Sequence

from companions.language.concepts import kind_of
from companions.language.facts import relations
from companions.language.facts.frames import SELF, Claim, Fact, Frame
from companions.language.facts.language import languages
from companions.language.facts.phrasing import is_about_someone, plain_sentence
from companions.language.facts.wording import Key, Wording
from companions.language.reader.heads import Mark

LONGEST_READ = 2000
PRIVATE_KINDS = frozenset({"health", "faith", "private"})

_BOSS = "#boss"
_SENSITIVE_DOUBT = 0.2
_OCCASIONS = frozenset({"event", "visited"})
# A nurse on a cancer ward is not a patient.
_ABOUT_WORK = frozenset({"job", "employer", "team", "workplace", "studies", "school", "project"})


def fact_from(text: str, marks: Sequence[Mark], version: int, beside: Sequence[Mark] = ()) -> Fact:
    """`beside` are all the marks of the line, one of which may name whom this is about."""
    wording = Wording(text[:LONGEST_READ], languages()[marks[0].language] if marks else None)
    claims = _distinct(_claim(mark, wording, beside or marks) for mark in marks)
    said = [key for key in wording.keys if not _only_words_the_claim(key, wording)]
    subjects = {key for claim in claims for key in (claim.subject, *claim.who)}
    keys = _distinct(key.key for key in said if subjects.isdisjoint((key.key, wording.spelt(key))))
    claims = claims or (Claim("", keys, not wording.search("negation"), words=wording.text),)
    flags = {flag for mark in marks for flag in mark.flags}
    frame = Frame(
        subject=claims[0].subject,
        who=claims[0].who,
        claims=claims,
        keys=keys,
        names=_distinct(key.key for key in wording.keys if key.is_name),
        language=wording.language.code,
        past=claims[0].time == "past",
        changed=not flags.isdisjoint(("new", "ended")),
        also="also" in flags,
        plain=plain_sentence(marks[0]) if len(marks) == 1 else "",
        version=version,
    )
    sensitive = frame.main.attribute != relations.OFF_LIMITS and _is_sensitive(frame, marks)
    return Fact(text, "sensitive" if sensitive else _category(frame.main), frame)


def _only_words_the_claim(key: Key, wording: Wording) -> bool:
    """In "I live and work in Graz", one of the two verbs is a detail, and either may be."""
    joint = wording.search("and")
    beside_and = joint is not None and (key.end + 1 == joint.start() or joint.end() + 1 == key.start)
    return wording.spelt(key) in wording.language.claim_words and not beside_and


def _claim(mark: Mark, wording: Wording, beside: Sequence[Mark]) -> Claim:
    relation, positive = mark.relation, "not" not in mark.flags
    time = mark.time
    if (
        relation in relations.HISTORY | {"wants"}
        and time != "ended"
        and not (relation in _OCCASIONS and time == "planned")
    ):
        time = "now"
    value, of = Wording(mark.value, wording.language), Wording(mark.of, wording.language)
    if relation in ("kin", "pet"):
        count = tuple(key.key for key in value.keys if kind_of(key.key) == "number" and key.key != "1")
        return Claim("exists", count, positive, (), *_subject(value, names=False), time, mark.value)
    if relation == "reports_to":
        return Claim("exists", (), True, (), _BOSS, _spelling(value), "ended" if not positive else time, mark.value)
    if relation in ("favourite", "limit") and not is_about_someone(mark):
        return Claim(relation, _keys(value), positive, _keys(of), time=time, words=mark.value)

    subject, who = _subject(of, names=True) if mark.of else (SELF, ())
    named = [one.value for one in beside if (one.relation, one.of) == ("name", mark.of) and one.value in wording.text]
    if subject != SELF and relation == "name":
        return Claim("exists", (), True, (), subject, _spelling(value), time, mark.value)
    if subject != SELF and len(named) == 1:
        who = _spelling(Wording(named[0], wording.language))
    if relation == "avoids" or (relation == "does" and not positive):
        relation, positive = "avoids", True
    if relation == "favourite":
        relation = "likes"
    if relation == "schedule":
        positive = not (wording.search("negation") or wording.search("absence"))
    keys = _spelling(value) if relation in ("name", "nickname") else _keys(value)
    keys = () if relation in relations.YES_OR_NO else keys
    return Claim(relation, keys, positive or time == "ended", (), subject, who, time, mark.value)


def _keys(value: Wording) -> tuple[str, ...]:
    """A band can be called The Who."""
    return _distinct(key.key for key in value.keys) or _spelling(value)


def _spelling(name: Wording) -> tuple[str, ...]:
    """A name is not translated: a dog called Olive is not one called Aceituna."""
    return tuple(word.plain for word in name.words if word.plain != ",")


def _subject(words: Wording, *, names: bool) -> tuple[str, tuple[str, ...]]:
    # Elsewhere the word is a trade, but "my manager" is whom one reports to.
    keys = [key._replace(key=_BOSS) if key.key == "#manager" else key for key in words.keys]
    kinds = [key for key in keys if kind_of(key.key) in ("kin", "pet")]
    if not kinds:
        return " ".join(_keys(words)), ()
    rank = words.search("rank")
    who = [words.spelt(key) for key in keys if names and key.is_name and key not in kinds]
    return kinds[0].key, tuple(who or ([rank.lastgroup] if rank and rank.lastgroup else []))


def _is_sensitive(frame: Frame, marks: Sequence[Mark]) -> bool:
    for mark in marks:
        odds = dict(mark.relation_odds or {mark.relation: 1.0})
        if mark.relation == "event" and "planned" in mark.flags:
            # A plan never rises anyway, and a companion should be able to ask how the interview went.
            odds.pop("trouble", None)
        if "private" in mark.flags or sum(odds.get(one, 0) for one in relations.SENSITIVE) >= _SENSITIVE_DOUBT:
            return True
    at_work = all(claim.attribute in _ABOUT_WORK for claim in frame.claims)
    return not at_work and any(kind_of(key) in PRIVATE_KINDS for key in frame.all_keys)


def _category(claim: Claim) -> str:
    if claim.subject != SELF:
        return "relationship"
    category = relations.CATEGORY.get(claim.attribute, "other")
    # A plan is not who someone is, and must not rise as if it were.
    return "other" if claim.time == "planned" and category != "relationship" else category


def _distinct(items: Iterable) -> tuple:
    return tuple(dict.fromkeys(items))
