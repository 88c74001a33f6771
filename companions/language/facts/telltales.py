"""The words by which another line would give a deleted memory away."""

from collections import defaultdict
from functools import cache
from itertools import pairwise

from companions.language.concepts import kind_of
from companions.language.facts.claims import LONGEST_READ, PRIVATE_KINDS
from companions.language.facts.frames import Fact, Frame
from companions.language.facts.language import languages
from companions.language.facts.wording import Key, Wording
from companions.language.terms import Term, content_terms, stems

# Words of these kinds turn up in any conversation, so they betray a fact only together with the rest of it.
_EVERYDAY_KINDS = frozenset({"kin", "pet", "thing", "time", "date", "colour", "number", "role"})
# A shorter word is too often another word in another language: "pain" is bread in French.
_LONG_ENOUGH = 6


def telltales(fact: Fact) -> list[frozenset[str]]:
    """Sets of stems. A line gives the fact away if its `terms.stems()` include all the stems of any one set."""
    text = fact.text[:LONGEST_READ]
    terms = content_terms(text) or content_terms(fact.text)
    wording = Wording(text, languages().get(fact.frame.language))
    spans = [(key, _stems_of(key, wording, terms)) for key in wording.keys]
    # "Live in" and "allergic to" word the claim; the frame's keys are what it says.
    said = [(key, own) for key, own in spans if own and _is_said(key, wording, fact)]
    sets = [own for key, own in said if _stands_out(key, own, wording, fact.frame)]
    sets += [one for key, own in said if own in sets for one in _translations(key, _LONG_ENOUGH)]
    sets += [one | other for (a, _), (b, _) in pairwise(said) for one in _translations(a) for other in _translations(b)]
    # Scripts without spaces come as overlapping pairs of characters, and any pair may be the name.
    sets += [frozenset({term.stem}) for pair in pairwise(terms) if pair[1].start < pair[0].end for term in pair]
    sets += [one | other for (_, one), (_, other) in pairwise(said)]
    sets.append(frozenset(term.stem for term in terms))
    sets = [own for own in dict.fromkeys(sets) if own]
    return [own for own in sets if not any(other < own for other in sets)]


def _stems_of(key: Key, wording: Wording, terms: list[Term]) -> frozenset[str]:
    start, end = wording.words[wording.index(key.start)].start, wording.words[wording.index(key.end) - 1].end
    return frozenset(term.stem for term in terms if term.start < end and start < term.end)


def _is_said(key: Key, wording: Wording, fact: Fact) -> bool:
    frame, word = fact.frame, wording.spelt(key)
    is_ours = fact.text == frame.plain and word in wording.language.sentence_words
    keys = [one for claim in frame.claims for one in claim.keys] if is_ours else frame.all_keys
    known = key.key in keys or word in keys
    return known or key.is_name or not frame.claims or kind_of(key.key) in PRIVATE_KINDS


def _stands_out(key: Key, own: frozenset[str], wording: Wording, frame: Frame) -> bool:
    """A name, a private matter, the one value of a claim, or a rare word."""
    kind, word = kind_of(key.key), wording.spelt(key)
    if word in frame.who:
        return not wording.match("rank", key.start)
    sole_value = any(claim.attribute and claim.value in ((key.key,), (word,)) for claim in frame.claims)
    if kind in _EVERYDAY_KINDS:
        return sole_value and frame.main.attribute != "exists"
    if key.is_name or kind in PRIVATE_KINDS or sole_value:
        return True
    return not own <= wording.language.common


def _translations(key: Key, shortest: int = 0) -> set[frozenset[str]]:
    """A companion may have answered "Vivo en Lisboa" with "Lisbon is lovely"."""
    return {frozenset(stems(word)) for word in _words_for().get(key.key, ()) if len(word) >= shortest} - {frozenset()}


@cache
def _words_for() -> dict[str, list[str]]:
    words = defaultdict(list)
    for language in languages().values():
        for word, key in language.concepts.items():
            if kind_of(key) != "number":
                words[key].append(word)
    return words
