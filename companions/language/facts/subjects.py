"""Who a clause is about: the speaker, a relative or pet, or someone else."""

from typing import NamedTuple

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import PARENTS, PARTNERS, SELF, Claim
from companions.language.facts.language import group
from companions.language.facts.wording import Key, Wording

_NEVER_NAMES = frozenset({"nation", "date", "time", "faith", "number", "job", "kin", "pet", "health"})


class Subject(NamedTuple):
    key: str = SELF
    who: tuple[str, ...] = ()
    span: tuple[int, int] = (0, 0)


def find_subject(wording: Wording) -> Subject:
    """A relative or pet that the clause is about, someone else that it names, or the speaker."""
    for key in wording.keys:
        if kind_of(key.key) in ("kin", "pet") and _is_subject(wording, key):
            return _relative(wording, key)
    if (match := wording.match("third_party")) and (span := group(match, "who")):
        keys = wording.keys_in(*span)
        if keys and not wording.search("speaker", *span):
            return Subject(" ".join(key.key for key in keys), (), span)
    return Subject()


def _is_subject(wording: Wording, key: Key) -> bool:
    index = wording.index(key.start)
    near = wording.offsets[max(0, index - 4)]
    if "," in wording.plain[: key.start] and wording.search("speaker", 0, key.start):
        return False
    if not wording.search("speaker", 0, key.start):
        if (
            index == 0
            and key.key in PARENTS
            and wording.match("have", key.end + 1)
            and not wording.search("possessive")
        ):
            return False  # "mum of twins"
        if index == 0 and kind_of(key.key) == "pet" and wording.search("first_person"):
            return bool(wording.search("naming"))  # "cats give me hives"
        return index == 0 or bool(wording.search("possessive", near, key.start) or wording.search("have", 0, key.start))
    # "I have a sister" and "I'm a father of two" introduce someone; "I live with my sister" is about the speaker.
    have = wording.search("have", near, key.start)
    if not have or wording.search("possessive", have.end(), key.start):
        return False
    between = {kind_of(other.key) for other in wording.keys_in(have.end(), key.start)}
    if not between <= {"", "number", "colour", "nation", "pet", "kin"} and not wording.search("naming"):
        return False  # "j'ai peur des chiens"
    return all(
        kind_of(other.key) in ("kin", "number") or other.start >= have.start()
        for other in wording.keys_in(0, key.start)
    )


def _relative(wording: Wording, key: Key) -> Subject:
    before = wording.offsets[max(0, wording.index(key.start) - 1)]
    after = wording.offsets[min(len(wording.words), wording.index(key.end) + 1)] - 1
    names = _relative_name(wording, key)
    which = wording.search("qualifier", before, key.start) or wording.search("qualifier", key.end, after)
    if not which:
        return Subject(key.key, tuple(names), (key.start, key.end))
    rank = next((rank for rank in ("older", "younger") if group(which, rank)), which[0])
    return Subject(key.key, (rank, *names), (min(key.start, which.start()), max(key.end, which.end())))


def _relative_name(wording: Wording, relative: Key) -> list[str]:
    if (match := wording.search("naming")) and (span := group(match, "v")):
        return [wording.spelt(key) for key in wording.keys_in(*wording.shortened(span))[:2]]
    others = [key for key in wording.keys if key is not relative and not wording.match("qualifier", key.start)]
    # With nothing else in the clause, "my wife is ana" can only be a name, capital or not.
    partner_or_pet = kind_of(relative.key) == "pet" or relative.key in PARTNERS
    for key in others[:1] + [key for key in others if key.start > relative.end][:1]:
        if kind_of(key.key) in _NEVER_NAMES:
            continue
        between = wording.plain[min(key.end, relative.end) : max(key.start, relative.start)].split()
        linked = all(wording.language.patterns["link"].fullmatch(word) for word in between)
        bare = len(others) == 1 and partner_or_pet and not kind_of(key.key) and (key.start == 0 or not between)
        opens = key.start == 0 and between and wording.is_capitalised(0) and not kind_of(key.key)
        bare = bare and key.key not in wording.language.vocabulary
        if linked and (key.is_name or opens or (bare and wording.search("possessive"))):
            return [wording.spelt(key)]
    return []


def about_relative(wording: Wording, subject: Subject, claims: list[Claim], keys: tuple[str, ...]) -> list[Claim]:
    """Having a relative is a claim of its own, made by any clause that says little else."""
    claims = [claim for claim in claims if claim.attribute not in ("name", "nickname")]
    if claims and claims[0] == Claim("status", ("single",)):
        return [Claim("exists", positive=False)]
    introduces = not claims or claims[0].attribute in ("own", "role", "property")
    rest = [key for key in keys if kind_of(key) not in ("number", "kin")]
    having = wording.search("have", 0, subject.span[0])
    if not introduces or not (wording.search("naming") or len(rest) <= bool(subject.who or having)):
        return claims
    if not (subject.who or having or wording.search("negation")):
        return claims
    count = tuple(key.key for key in wording.keys_in(0, subject.span[0])[-2:] if kind_of(key.key) == "number")
    if having and not subject.who and not rest and wording.match("one", having.end() + 1):
        count = count or ("1",)
    return [Claim("exists", count, not wording.search("negation"))]
