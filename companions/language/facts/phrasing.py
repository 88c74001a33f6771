"""The words of a memory: the person's own clause if it stands alone, else a plain sentence around their value."""

import re
from collections.abc import Sequence

from companions.language.concepts import kind_of
from companions.language.facts.language import Language, languages
from companions.language.facts.relations import CATEGORY, YES_OR_NO
from companions.language.facts.wording import Wording
from companions.language.guessing import guess_language
from companions.language.reader.heads import Mark
from companions.language.terms import fold

LONGEST_FACT = 200

SURE_OF_CLAUSE = 0.5
BETTER_THAN_NOTHING = 0.2

_NAMES, _PLACES = ("name", "nickname", "reports_to"), ("home", "origin", "workplace", "visited", "stay")
_INITIALS = 3
_FIRST_WORD = re.compile(r"(\w+['’]|\w+(?= )) ?(?=\w)")


def phrased(mark: Mark, beside: Sequence[Mark]) -> str:
    """Empty if the claim cannot be put so that it reads on its own."""
    plain, clause = plain_sentence(mark), own_clause(mark)
    holds_another = any(_is_within(other, mark) for other in beside if other is not mark)
    # How something ended, and when a plan is for, are in the person's words and in no built sentence.
    is_news = mark.time in ("ended", "planned") or mark.relation in ("stay", "jobless")
    if is_news and clause and not holds_another:
        plain = ""
    # A built sentence would say the opposite if the polarity was misread. The person's own cannot.
    if (
        plain
        and mark.relation not in YES_OR_NO
        and (holds_another or mark.clause_confidence < SURE_OF_CLAUSE or not _names_its_subject(mark, clause))
    ):
        clause = ""
    text = clause or plain
    return text if len(text) <= LONGEST_FACT else ""


def own_clause(mark: Mark) -> str:
    about_someone_unnamed = mark.of and fold(mark.of) not in fold(mark.clause)
    if mark.clause_confidence < BETTER_THAN_NOTHING or about_someone_unnamed or "\n" in mark.clause:
        return ""
    # "Driving test on Friday" reads well as it is, and badly after "I'm".
    is_diary_entry = (mark.relation, mark.time) == ("event", "planned") and mark.clause.startswith(mark.value)
    if not mark.lead or is_diary_entry or Wording(mark.clause, languages()[mark.language]).match("speaker"):
        return mark.clause if " " in mark.clause and mark.clause != mark.value else ""
    if guess_language(mark.lead, around=mark.clause) != mark.language:
        return ""
    lowered = mark.clause[0].lower() + mark.clause[1:] if not mark.clause.startswith(mark.value) else mark.clause
    return _contracted(f"{mark.lead} {lowered}", languages()[mark.language], only_start=len(mark.lead) + 3)


def plain_sentence(mark: Mark) -> str:
    language = languages()[mark.language]
    about_someone = is_about_someone(mark)
    if about_someone and _names_nobody(mark.of, language):
        return ""
    name = " ".join([*(["their"] if about_someone else []), mark.relation, *({"not"} & mark.flags)])
    if mark.relation == "favourite" and (about_someone or not mark.of):
        name = name.replace("favourite", "likes")
    time = "" if mark.time == "now" else mark.time
    value = " ".join(mark.value.split())
    forms = _with_articles(value, mark.word_before, language)
    template = time and language.sentence(f"{name} {time}", value, forms.keys())
    if not template:
        template = language.sentence(name, value, forms.keys())
        if template and time and mark.relation != "visited":
            template += language.sentence(time, "")
    of = as_owned(mark.of, language) if about_someone else mark.of
    written = _as_a_name(value, mark.relation, language)
    sentence = _contracted(template.format(written, of=" ".join(of.split()), **forms), language)
    return sentence[:1].upper() + sentence[1:]


def _names_nobody(of: str, language: Language) -> bool:
    """Such as "my" or "she"."""
    wording = Wording(of, language)
    return len(wording.words) == 1 and bool(wording.match("first_person") or wording.match("speaker"))


def _with_articles(value: str, word_before: str, language: Language) -> dict[str, str]:
    """The word that came before a noun tells its gender and number: "ma voiture" is "une voiture"."""
    own = _FIRST_WORD.match(value)
    has_own = own and fold(own[1]) in language.articles
    word, noun = (own[1], value[own.end() :]) if own and has_own else (word_before, value)
    forms = {}
    for form, article in language.articles.get(fold(word), {}).items():
        forms[form] = article + noun
        if article.strip() == fold(word):
            forms[form] = forms["as_said"] = value if has_own else article + noun
    return forms


def _as_a_name(value: str, relation: str, language: Language) -> str:
    """People type names without their capitals. "My manager" describes, and "nyc" would need all of them."""
    is_place = relation in _PLACES and [kind_of(key.key) for key in Wording(value, language).keys] == ["place"]
    describes = " " in value and fold(value.split()[0]) in language.fillers
    is_name = relation in _NAMES or (is_place and len(value) > _INITIALS)
    if describes or not (is_name and value.islower()):
        return value
    return re.sub(
        r"\w+",
        lambda word: word[0] if word.start() and fold(word[0]) in language.fillers else word[0].capitalize(),
        value,
    )


def is_about_someone(mark: Mark) -> bool:
    """Otherwise `of` is a topic, if there is any."""
    if mark.relation in ("favourite", "limit"):
        return _names_kin_or_pet(Wording(mark.of, languages()[mark.language])) and len(mark.of.split()) > 1
    return bool(mark.of) and mark.relation not in ("kin", "pet")


def _names_kin_or_pet(wording: Wording) -> bool:
    return any(kind_of(key.key) in ("kin", "pet") for key in wording.keys)


def as_owned(someone: str, language: Language) -> str:
    """ "your brother" and "a brother" become "my brother"; "Ana" stays."""
    wording = Wording(someone, language)
    is_name = len(wording.words) == 1 and not _names_kin_or_pet(wording)
    return someone if is_name and someone[0].isupper() else language.sentence("owned", someone).format(someone)


def _contracted(sentence: str, language: Language, only_start: int | None = None) -> str:
    start, rest = sentence[:only_start], sentence[only_start:] if only_start else ""
    for pattern, replacement in language.contractions:
        start = pattern.sub(replacement, start)
    return start + rest


def _is_within(other: Mark, mark: Mark) -> bool:
    """A relative's name belongs in a clause about them."""
    names_its_subject = bool(mark.of) and (other.value in mark.of or (other.relation, other.of) == ("name", mark.of))
    return other.value in mark.clause.replace(mark.value, "") and not names_its_subject


def _names_its_subject(mark: Mark, clause: str) -> bool:
    speaks_to_us = CATEGORY.get(mark.relation) == "style"
    return bool(mark.of or speaks_to_us or Wording(clause, languages()[mark.language]).search("first_person"))
