"""How far a mark can be believed, once all that the reader said of it is taken together."""

import re
from dataclasses import replace

from companions.language.concepts import kind_of
from companions.language.facts.language import Language, languages
from companions.language.facts.phrasing import SURE_OF_CLAUSE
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
_SOMEONE = ("name", "kin", "pet")
_PAUSE, _LONGEST_NEWS = re.compile(r"[,.;:!?…(\n]"), 14


def weighed(mark: Mark, around: str, *, answers: bool = False) -> Mark:
    """In the language of its clause, with the likeliest relation that its value can have.

    `answers` says that its line follows a question, which may stand in for a clause.
    """
    language = languages()[guess_language(mark.clause, around=around)]
    mark = _trimmed(replace(mark, language=language.code), around, language)
    value = Wording(mark.value, language)
    kinds = {kind_of(key.key) for key in value.keys}
    relation, share = _likeliest_relation(mark, kinds)
    mark = _with_whole_news(replace(mark, relation=relation), around)
    has_clause = mark.clause_confidence >= _CLEAR_CLAUSE and mark.clause != mark.value
    # The tuned network doubts some plain statements, having met them as jokes. The small one goes by their wording.
    confidence = max(mark.confidence, (mark.confidence + mark.second_opinion) / 2 * has_clause)
    confidence *= share**_RELATION_DOUBT * _names_something(mark, value, has_clause=has_clause)
    if has_clause:
        confidence **= _WITH_USUAL_VALUE if USUAL_KIND.get(relation) in kinds else _WITH_CLAUSE
    elif relation == "age" and not (mark.of or Wording(around[-400:], language).search("of_age")):
        confidence *= not answers  # The question was about some other number.
    elif relation in ("name", "nickname", "age", "home") and not (answers or mark.of):
        confidence **= _BARE_NAME
    return replace(mark, confidence=confidence)


def _trimmed(mark: Mark, around: str, language: Language) -> Mark:
    value = Wording(mark.value, language)
    whole = Wording(around[around.rfind(mark.value) :][:60], language)
    if whole.words and whole.words[0].plain.isdigit() and whole.words[0].end > len(mark.value):
        # The reader stopped inside a number that is spelt out, such as "quarante et un".
        return replace(mark, value=whole.text[: whole.words[0].end], clause_confidence=0)
    if loose_end := value.search("loose_end"):
        return replace(mark, value=mark.value[: value.words[value.index(loose_end.start())].start].rstrip(" ,"))
    return mark


def _likeliest_relation(mark: Mark, kinds: set[str]) -> tuple[str, float]:
    """With the odds of all the relations that agree with it."""
    odds = {
        relation: share
        for relation, share in (mark.relation_odds or {mark.relation: 1.0}).items()
        if relation not in KIND_OF_VALUE or not kinds.isdisjoint(KIND_OF_VALUE[relation])
    }
    relation = max(odds, key=odds.__getitem__, default=mark.relation)
    if mark.time == "ended" and relation in _SOMEONE and not mark.of:
        # A name alone does not say whether it is a partner's or a pet's, and that makes no difference.
        return "pet" if relation == "pet" else "kin", sum(odds.get(one, 0) for one in _SOMEONE)
    if relation == "is" and "job" in kinds:
        relation = "job"
    return relation, sum(share for one, share in odds.items() if agree(one, relation))


def _with_whole_news(mark: Mark, around: str) -> Mark:
    """Half of "we had to put him down" says nothing, so a doubtful clause of an ending grows to the next pause."""
    start = around.rfind(mark.clause)
    if mark.time != "ended" or not mark.clause or start < 0 or mark.clause == mark.value:
        return mark
    clause = mark.clause + _PAUSE.split(around[start + len(mark.clause) :], maxsplit=1)[0].rstrip()
    if mark.clause_confidence >= _CLEAR_CLAUSE or len(clause.split()) > _LONGEST_NEWS:
        return mark
    return replace(mark, clause=clause, clause_confidence=SURE_OF_CLAUSE)


def _names_something(mark: Mark, value: Wording, *, has_clause: bool) -> bool:
    """ "To visit" names nothing, but "to read" does. In an ending, "my job" is enough."""
    if has_clause and (mark.relation == "jobless" or (mark.time == "ended" and value.search("the_job"))):
        return True
    if not value.keys:
        # A value of fillers alone is a title, or a slip of the reader.
        return value.text[:1].isupper() or (has_clause and len(value.text) > 3)
    only_verbs = all(value.spelt(key) in value.language.claim_words and not key.is_name for key in value.keys)
    return not only_verbs or any(kind_of(key.key) not in ("", "thing") for key in value.keys)
