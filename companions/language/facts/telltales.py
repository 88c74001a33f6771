"""The words by which another line would give a deleted memory away."""

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import Fact
from companions.language.facts.language import languages
from companions.language.facts.wording import Wording
from companions.language.terms import content_terms

# Kinds of word that turn up in any conversation, so that they betray a fact only with the rest of it.
_EVERYDAY_KINDS = frozenset({"kin", "thing", "time", "date", "colour", "number", "role"})


def telltales(fact: Fact) -> list[frozenset[str]]:
    """Sets of stems. A line gives the fact away if its `terms.stems()` include all of any one set."""
    terms = content_terms(fact.text)
    if not terms:
        return []
    wording = Wording(fact.text, languages().get(fact.frame.language))
    frame = fact.frame
    value = {*frame.main.value, *frame.who}
    sets: list[frozenset[str]] = []
    for key in wording.keys:
        start, end = wording.words[wording.index(key.start)].start, wording.words[wording.index(key.end) - 1].end
        stems = frozenset(term.stem for term in terms if start <= term.start < end)
        is_value = key.key in value or wording.plain[key.start : key.end] in value
        if stems and kind_of(key.key) not in _EVERYDAY_KINDS and (key.is_name or is_value):
            sets.append(stems)
    sets.append(frozenset(term.stem for term in terms))
    return [one for one in dict.fromkeys(sets) if not any(other < one for other in sets)]
