"""How far a mark can be believed, once all that the reader said of it is taken together."""

import json
import math
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from companions.language.concepts import kind_of
from companions.language.facts.claims import LONGEST_READ
from companions.language.facts.language import Language, languages
from companions.language.facts.lines import Line
from companions.language.facts.phrasing import BETTER_THAN_NOTHING, SURE_OF_CLAUSE, own_clause, plain_sentence
from companions.language.facts.relations import KIND_OF_VALUE, ONE_VALUE, USUAL_KIND, YES_OR_NO, agreeing_odds
from companions.language.facts.voice import own_words
from companions.language.facts.wording import Wording
from companions.language.guessing import guess_language
from companions.language.reader.heads import Mark
from companions.language.reader.labels import MEANING_FLAGS
from companions.language.sentences import sentences
from companions.language.terms import fold
from companions.language.time_phrases.reading import end_of_spoken_length, spoken_windows

WEIGHTS = Path(__file__).with_name("weighing.json")
"""What each sign counts for, with each network. `python -m training.reader.calibrate` writes it."""

_NEVER_CERTAIN = 0.002
_HANDICAP = {"as likes": 1.0, "bare name": 0.7, "another number": 0.7, "as event": -0.4}
"""Not every error costs the same. Little is lost with a liking that was voiced in passing, and a wrong name, age or
home is in every context. A wrong plan expires, and a missed one is not said again."""
_CLEAR_CLAUSE, _CLEAR_RELATION = 0.6, 0.55
_ANY_DAY, _LONGEST_STAY = datetime(2100, 6, 15, 12, tzinfo=UTC), timedelta(days=180)
_ARTICLE, _USUAL_WORDS = 3, 3
_LONGER_NAME = re.compile(r"([A-ZÀ-Þ][a-zß-ÿ]+)(?: [A-ZÀ-Þ][a-zß-ÿ]+)+")
_SOMEONE, _AWAY = ("name", "kin", "pet"), ("event", "schedule", "stay")
_HAD = ("kin", "pet", "owns", "car", "phone")
_OPPOSITES, _TORN = {"avoids": "does", "jobless": "job"}, 0.2
_EVERYONE_HAS = ("#mother", "#father", "#parent", "#family")
_PAUSE, _LONGEST_NEWS = re.compile(r"[,.;:!?…(\n]"), 14


def weighed(mark: Mark, line: Line) -> Mark:
    """With the odds that it is right and worth keeping as its confidence."""
    mark, signs = with_signs(mark, line)
    if not signs:
        return replace(mark, confidence=0)
    weights = _weights()["words" if mark.second_opinion is None else "tuned"]
    logit = sum((weights.get(name, 0) - _HANDICAP.get(name, 0)) * x for name, x in signs.items())
    return replace(_with_some_wording(mark, line), confidence=1 / (1 + math.exp(-logit)))


def with_signs(mark: Mark, line: Line) -> tuple[Mark, dict[str, float]]:
    """The mark in the language of its clause, with the likeliest relation that its value can have, and all that
    speaks for or against it. One that cannot be a claim has no signs."""
    around = line.around
    language = languages()[guess_language(mark.clause, around=around)]
    mark = _with_one_negation(_trimmed(replace(mark, language=language.code), around, language))
    value = Wording(mark.value, language)
    kinds = {kind_of(key.key) for key in value.keys}
    relation, share = _likeliest_relation(mark, kinds)
    mark = _with_whole_news(replace(mark, relation=relation), around)
    spans_days = relation in _AWAY and mark.time in ("now", "planned") and _has_span_of_days(mark)
    mark = _in_view_of_its_time(mark, spans_days=spans_days)
    has_clause = mark.clause_confidence >= _CLEAR_CLAUSE and mark.clause != mark.value
    is_bare = not (has_clause or mark.of)
    if not _names_something(mark, value, has_clause=has_clause) or _is_the_others(mark, line, language):
        return mark, {}
    is_answer = line.answers and is_bare
    # A name, a town or a number with no clause and no question is more often someone else's.
    is_bare_name = is_bare and not is_answer and relation in ("name", "nickname", "age", "home")
    by_words = _logit(0.5 if mark.second_opinion is None else mark.second_opinion)
    # What has ended is found by its value, whatever it was.
    of_relation = 0 if mark.time == "ended" else _logit(share)
    return mark, _signs_of_its_sentence(mark, line, language) | {
        "base": 1,
        "value": _logit(mark.confidence),
        "value by words": by_words,
        "relation": of_relation,
        "value and relation": _logit(mark.confidence) * of_relation / 5,
        "ended": mark.time == "ended",
        "changed": "new" in mark.flags,
        "doubt of tense or polarity": _doubt_of_flags(mark),
        "clause": has_clause,
        "answer": is_answer,
        "another number": is_answer and relation == "age" and not Wording(around[-400:], language).search("of_age"),
        "many words": len(mark.value.split()) > _USUAL_WORDS,
        "one word": " " not in mark.value,
        "about someone": bool(mark.of),
        "usual value": USUAL_KIND.get(relation) in kinds or spans_days,
        "bare name": is_bare_name,
        "bare name by words": is_bare_name * by_words,
        f"as {mark.relation}": 1,
    }


def _signs_of_its_sentence(mark: Mark, line: Line, language: Language) -> dict[str, float]:
    """People name many things in asking, in praising the other's news, and in taking up the other's words."""
    sentence = next((one for one in sentences(line.text[:LONGEST_READ]) if mark.value in one), mark.clause)
    wording = Wording(sentence, language)
    own, value = bool(wording.search("first_person")), fold(mark.value)
    taken_up = len(value) > _ARTICLE and any(value in fold(turn.text[-400:]) for turn in line.before if not turn.own)
    return {
        "first person": own,
        "second person": not own and bool(wording.search("second_person")),
        "question": sentence.endswith("?"),
        "taken up": taken_up,
        "taken up impersonally": taken_up and not own,
    }


def _doubt_of_flags(mark: Mark) -> float:
    return sum(1 / (1 + math.exp(abs(x))) for flag, x in (mark.flag_logits or {}).items() if flag in MEANING_FLAGS)


def _is_the_others(mark: Mark, line: Line, language: Language) -> bool:
    """Such as "your sister"."""
    if mark.relation not in _HAD:
        return False
    before = re.findall(rf"(?<!\w)(\w+) {re.escape(mark.value)}", line.text[:LONGEST_READ])
    return bool(before) and all(Wording(word, language).match("second_person") for word in before)


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS.read_bytes())


def _logit(odds: float) -> float:
    return math.log((odds + _NEVER_CERTAIN) / (1 - odds + _NEVER_CERTAIN))


def may_displace(mark: Mark) -> bool:
    """Of a weighed mark: its relation is clear enough for it to take the place of another memory."""
    odds = dict(mark.relation_odds or {mark.relation: 1.0})
    if mark.relation in ONE_VALUE:
        # What may be just another belonging takes the place of no car or phone.
        odds.pop("owns", None)
    agreeing = agreeing_odds(odds, mark.relation)
    return mark.time == "ended" or agreeing >= _CLEAR_RELATION


def _trimmed(mark: Mark, around: str, language: Language) -> Mark:
    value = Wording(mark.value, language)
    whole = Wording(around[around.rfind(mark.value) :][:60], language)
    if whole.words and whole.words[0].plain.isdigit() and whole.words[0].end > len(mark.value):
        # The reader stopped inside a number that is spelt out, such as "quarante et un".
        return replace(mark, value=whole.text[: whole.words[0].end], clause_confidence=0)
    if len(mark.value) <= _ARTICLE and (name := _LONGER_NAME.match(whole.text)) and name[1] == mark.value:
        # Or inside a name, such as "San Sebastián".
        return replace(mark, value=name[0])
    if not value.keys and len(mark.value) <= _ARTICLE and mark.clause_confidence >= _CLEAR_CLAUSE:
        # It stopped at the article, as in "I'm a baker".
        rest = re.search(rf"(?<!\w){re.escape(mark.value)} \w+$", mark.clause)
        return replace(mark, value=rest[0]) if rest and mark.value.islower() else mark
    if sum(map(mark.value.count, '"“”«»')) == 1:
        return replace(mark, value=mark.value.strip('"“”«» '))
    if loose_end := value.search("loose_end"):
        return replace(mark, value=mark.value[: value.words[value.index(loose_end.start())].start].rstrip(" ,"))
    return mark


def _with_one_negation(mark: Mark) -> Mark:
    """Relation and flags are chosen apart. Torn between "avoids sugar" and "no longer has sugar", the reader may
    come out with "no longer avoids sugar"."""
    odds, logits = mark.relation_odds or {}, mark.flag_logits or {}
    for lacking, having in _OPPOSITES.items():
        is_torn = min(odds.get(lacking, 0), odds.get(having, 0)) >= _TORN
        if is_torn and logits.get("ended", -math.inf) >= _logit(_TORN):
            merged = {**odds, lacking: 0, having: odds[lacking] + odds[having]}
            return replace(mark, flags=mark.flags - {"not"} | {"ended"}, relation_odds=merged)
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


def _with_some_wording(mark: Mark, line: Line) -> Mark:
    """Some relations have no plain sentence. With no clear clause either, the words between two pauses must do."""
    if plain_sentence(mark) or own_clause(mark) or mark.of:
        return mark
    stretches = (one.strip() for one in _PAUSE.split(own_words(line.text)) if mark.value in one)
    clause = next((one for one in stretches if _USUAL_WORDS <= len(one.split()) <= _LONGEST_NEWS), None)
    return replace(mark, clause=clause, lead="", clause_confidence=BETTER_THAN_NOTHING) if clause else mark


def _in_view_of_its_time(mark: Mark, *, spans_days: bool) -> Mark:
    """The reader is weak on tense, but an occasion with a day ahead is a plan, and a home for three weeks is a stay."""
    if spans_days:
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
    if mark.relation in YES_OR_NO:
        return True
    if mark.relation == "kin" and not mark.flags and not has_clause:
        return any(key.key not in _EVERYONE_HAS for key in value.keys)
    if has_clause and (mark.relation == "jobless" or (mark.time == "ended" and value.search("the_job"))):
        return True
    if not value.keys:
        # A value of fillers alone is a title, or a slip of the reader.
        is_title = value.text[:1].isupper() and not mark.clause.startswith(f"{mark.value} ")
        return is_title or (has_clause and len(value.text) > _ARTICLE)
    only_verbs = all(value.spelt(key) in value.language.claim_words and not key.is_name for key in value.keys)
    is_given_up = has_clause and mark.relation in ("can", "does") and ("not" in mark.flags or mark.time == "ended")
    return is_given_up or not only_verbs or any(kind_of(key.key) not in ("", "thing") for key in value.keys)
