"""How far a mark can be believed, once all that the reader said of it is taken together."""

from dataclasses import replace

from companions.language.concepts import kind_of
from companions.language.facts.language import languages
from companions.language.facts.relations import KIND_OF_VALUE, USUAL_KIND, agree
from companions.language.facts.wording import Wording
from companions.language.guessing import guess_language
from companions.language.reader.heads import Mark

# Powers of the odds, so a higher one is more doubt. `python -m training.reader.score` shows their effect.
_RELATION_DOUBT = 0.25
_WITH_CLAUSE, _WITH_USUAL_VALUE = 0.6, 0.2
_BARE_NAME = 4
"""A name, a town or a number with no clause and no question is more often someone else's."""
_CLEAR_CLAUSE = 0.6


def weighed(mark: Mark, around: str, *, answers: bool = False) -> Mark:
    """In the language of its clause, with the likeliest relation that its value can have.

    `answers` says that its line follows a question, which may stand in for a clause.
    """
    language = languages()[guess_language(mark.clause, around=around)]
    value = Wording(mark.value, language)
    whole = Wording(around[around.rfind(mark.value) :][:60], language)
    if whole.words and whole.words[0].plain.isdigit() and whole.words[0].end > len(mark.value):
        # The reader stopped inside a number that is spelt out, such as "quarante et un".
        value, mark = Wording(whole.text[: whole.words[0].end], language), replace(mark, clause_confidence=0)
    if loose_end := value.search("loose_end"):
        value = Wording(mark.value[: value.words[value.index(loose_end.start())].start].rstrip(" ,"), language)
    kinds = {kind_of(key.key) for key in value.keys}
    odds = {
        relation: share
        for relation, share in (mark.relation_odds or {mark.relation: 1.0}).items()
        if relation not in KIND_OF_VALUE or not kinds.isdisjoint(KIND_OF_VALUE[relation])
    }
    relation = max(odds, key=odds.__getitem__, default=mark.relation)
    if relation == "is" and "job" in kinds:
        relation = "job"
    has_clause = mark.clause_confidence >= _CLEAR_CLAUSE and mark.clause != mark.value
    # The tuned network doubts some plain statements, having met them as jokes. The small one goes by their wording.
    confidence = max(mark.confidence, (mark.confidence + mark.second_opinion) / 2 * has_clause)
    confidence *= sum(share for one, share in odds.items() if agree(one, relation)) ** _RELATION_DOUBT
    # A value of fillers alone is a title, or a slip of the reader.
    if not value.keys and not (value.text[:1].isupper() or (has_clause and len(value.text) > 3)):
        confidence = 0
    if value.keys and all(value.spelt(key) in language.claim_words and not key.is_name for key in value.keys):
        confidence *= any(kinds - {"", "thing"})  # "to visit" names nothing, but "to read" does
    if has_clause:
        confidence **= _WITH_USUAL_VALUE if USUAL_KIND.get(relation) in kinds else _WITH_CLAUSE
    elif relation == "age" and not (mark.of or Wording(around[-400:], language).search("of_age")):
        confidence *= not answers  # The question was about some other number.
    elif relation in ("name", "nickname", "age", "home") and not (answers or mark.of):
        confidence **= _BARE_NAME
    return replace(mark, value=value.text, relation=relation, language=language.code, confidence=confidence)
