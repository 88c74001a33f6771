"""How far a mark can be believed, once all that the reader said of it is taken together."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from companions.language.concepts import kind_of
from companions.language.facts.language import Language, languages
from companions.language.facts.phrasing import SURE_OF_CLAUSE
from companions.language.facts.relations import KIND_OF_VALUE, USUAL_KIND, agreeing_odds
from companions.language.facts.wording import Wording
from companions.language.guessing import guess_language
from companions.language.reader.heads import Mark
from companions.language.time_phrases.reading import end_of_spoken_length, spoken_windows

# Powers of the odds, so a higher one is more doubt. `python -m training.reader.score` shows their effect.
_RELATION_DOUBT = 0.25
_WITH_CLAUSE, _WITH_USUAL_VALUE = 0.6, 0.2
_BARE_NAME = 4
"""A name, a town or a number with no clause and no question is more often someone else's."""
_CLEAR_CLAUSE, _CLEAR_RELATION = 0.6, 0.55
_ANY_DAY, _LONGEST_STAY = datetime(2100, 6, 15, 12, tzinfo=UTC), timedelta(days=180)
_ARTICLE = 3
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
    mark = _in_view_of_its_time(_with_whole_news(replace(mark, relation=relation), around))
    has_clause = mark.clause_confidence >= _CLEAR_CLAUSE and mark.clause != mark.value
    # The tuned network doubts some plain statements, having met them as jokes. The small one goes by their wording.
    confidence = max(mark.confidence, (mark.confidence + mark.second_opinion) / 2 * has_clause)
    # What has ended is found by its value, whatever it was.
    share = 1 if mark.time == "ended" and has_clause else share
    confidence *= share**_RELATION_DOUBT * _names_something(mark, value, has_clause=has_clause)
    if has_clause:
        is_usual = USUAL_KIND.get(relation) in kinds or (mark.relation == "stay" and _has_span_of_days(mark))
        confidence **= _WITH_USUAL_VALUE if is_usual else _WITH_CLAUSE
    elif relation == "age" and not (mark.of or Wording(around[-400:], language).search("of_age")):
        confidence *= not answers  # The question was about some other number.
    elif relation in ("name", "nickname", "age", "home") and not (answers or mark.of):
        confidence **= _BARE_NAME
    return replace(mark, confidence=confidence)


def may_displace(mark: Mark) -> bool:
    """Of a weighed mark: its relation is clear enough for it to take the place of another memory."""
    agreeing = agreeing_odds(mark.relation_odds or {mark.relation: 1.0}, mark.relation)
    return mark.time == "ended" or agreeing >= _CLEAR_RELATION


def _trimmed(mark: Mark, around: str, language: Language) -> Mark:
    value = Wording(mark.value, language)
    whole = Wording(around[around.rfind(mark.value) :][:60], language)
    if whole.words and whole.words[0].plain.isdigit() and whole.words[0].end > len(mark.value):
        # The reader stopped inside a number that is spelt out, such as "quarante et un".
        return replace(mark, value=whole.text[: whole.words[0].end], clause_confidence=0)
    if not value.keys and len(mark.value) <= _ARTICLE and mark.clause_confidence >= _CLEAR_CLAUSE:
        # It stopped at the article, as in "I'm a baker".
        rest = re.search(rf"(?<!\w){re.escape(mark.value)} \w+$", mark.clause)
        return replace(mark, value=rest[0]) if rest and mark.value.islower() else mark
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
    return relation, agreeing_odds(odds, relation)


def _with_whole_news(mark: Mark, around: str) -> Mark:
    """Half of "we had to put him down" says nothing, so a doubtful clause of an ending grows to the next pause."""
    start = around.rfind(mark.clause)
    if mark.time != "ended" or not mark.clause or start < 0 or mark.clause == mark.value:
        return mark
    clause = mark.clause + _PAUSE.split(around[start + len(mark.clause) :], maxsplit=1)[0].rstrip()
    if mark.clause_confidence >= _CLEAR_CLAUSE or len(clause.split()) > _LONGEST_NEWS:
        return mark
    return replace(mark, clause=clause, clause_confidence=SURE_OF_CLAUSE)


def _in_view_of_its_time(mark: Mark) -> Mark:
    """The reader is weak on tense, but an occasion with a day ahead is a plan, and a home for three weeks is a stay."""
    if mark.relation in ("event", "schedule") and mark.time in ("now", "planned") and _has_span_of_days(mark):
        return replace(mark, relation="stay")
    if mark.relation == "event" and mark.time == "now" and mark.clause_confidence >= _CLEAR_CLAUSE:
        windows = spoken_windows(mark.clause, said_at=_ANY_DAY, language=mark.language, ahead=True)
        if windows and all(window.start > _ANY_DAY for window in windows):
            return replace(mark, flags=mark.flags | {"planned"})
    if mark.relation in ("home", "visited") and mark.time == "planned":
        end = end_of_spoken_length(mark.clause, start=_ANY_DAY, language=mark.language)
        if end and end - _ANY_DAY < _LONGEST_STAY:
            return replace(mark, relation="stay")
    return mark


def _has_span_of_days(mark: Mark) -> bool:
    """Such as "from 3 to 10 May"."""
    numbered = len(re.findall(r"\d+", mark.clause)) > 1 and mark.clause_confidence >= _CLEAR_CLAUSE
    windows = spoken_windows(mark.clause, said_at=_ANY_DAY, language=mark.language, ahead=True) if numbered else []
    return any(timedelta(days=2) <= window.end - window.start < timedelta(days=28) for window in windows)


def _names_something(mark: Mark, value: Wording, *, has_clause: bool) -> bool:
    """ "To visit" names nothing, but "to read" does. In an ending, "my job" is enough."""
    if has_clause and (mark.relation == "jobless" or (mark.time == "ended" and value.search("the_job"))):
        return True
    if not value.keys:
        # A value of fillers alone is a title, or a slip of the reader.
        return value.text[:1].isupper() or (has_clause and len(value.text) > _ARTICLE)
    only_verbs = all(value.spelt(key) in value.language.claim_words and not key.is_name for key in value.keys)
    return not only_verbs or any(kind_of(key.key) not in ("", "thing") for key in value.keys)
