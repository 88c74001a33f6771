"""Split a message into clauses that can each be read alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import ACQUAINTANCES
from companions.language.facts.grammar import read
from companions.language.facts.language import group
from companions.language.facts.voice import own_sentences
from companions.language.facts.wording import Key, Wording

MAX_CLAUSE = 300
MAX_CLAUSES = 600

# What can follow "I am", and so be split from a list of such things with the verb restored.
_PREDICATES = frozenset({
    "age", "home", "origin", "job", "employer", "status", "employment", "diet", "allergy", "faith", "condition",
    "learning", "study",
})  # fmt: skip
_ROLES = frozenset({"job", "role", "kin", "diet", "health", "faith", "private", "nation"})
_EDGES = " \t\r\n,;:-–—•*¡"


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    sentence: int
    asks: bool = False
    leans: bool = False
    """It starts with a pronoun that points at something said before."""
    follows_from: bool = False
    """It comes after "so", and most often only draws out the clause before."""


class _Joint(NamedTuple):
    kind: str
    start: int
    end: int


class _Piece(NamedTuple):
    start: int
    end: int
    prefix: str


def split_clauses(message: str) -> list[Clause]:
    clauses: list[Clause] = []
    for number, sentence in enumerate(own_sentences(message)):
        if len(clauses) >= MAX_CLAUSES:
            break
        for piece in _pieces(sentence):
            clause = _clause(sentence, piece, number)
            if clause and clauses:
                clause = _link(clauses, clause, sentence, piece)
            elif clause and (pronoun := sentence.match("pronoun", piece.start)) and not group(pronoun, "dropped"):
                clause = replace(clause, leans=True)  # whoever "she" is was named in another message
            if clause:
                clauses.append(clause)
    return clauses


def _pieces(sentence: Wording) -> Iterator[_Piece]:
    joints = _joints(sentence)
    start, prefix = _skip_lead_in(sentence, 0), ""
    for number, joint in enumerate(joints):
        right = _skip_lead_in(sentence, joint.end + 1 if joint.end > joint.start else joint.end)
        if joint.start <= start:
            start = max(start, right) if joint.kind != "run_on" else start
            continue
        end = next((later.start - 1 for later in joints[number + 1 :] if later.start > right), len(sentence.plain))
        left = _Piece(start, joint.start - 1, prefix)
        restored = _restored_subject(sentence, left, joint, _Piece(right, end, "")) if right < end else ""
        if restored is not None:
            yield left
            start, prefix = right, restored
    if start < len(sentence.plain):
        yield _Piece(start, len(sentence.plain), prefix)


def _joints(sentence: Wording) -> list[_Joint]:
    joints = [_Joint("pause", *match.span()) for match in re.finditer("(?<![^ ])[,:]", sentence.plain)]
    for kind in ("and", "breaks"):
        joints += [_Joint(kind, *match.span()) for match in sentence.language.patterns[kind].finditer(sentence.plain)]
    for match in sentence.language.patterns["run_on"].finditer(sentence.plain):
        index = sentence.index(match.start())
        if index > 1 and not sentence.match("subordinator", sentence.offsets[index - 1]):
            joints.append(_Joint("run_on", match.start(), match.start()))
    return sorted(joints, key=lambda joint: (joint.start, -joint.end))


def _skip_lead_in(sentence: Wording, position: int) -> int:
    while position < len(sentence.plain):
        if sentence.plain[position] in ",:":
            position += 2
        elif match := sentence.match("breaks", position) or sentence.match("lead_in", position):
            position = match.end() + 1
        else:
            break
    return position


def _restored_subject(sentence: Wording, left: _Piece, joint: _Joint, right: _Piece) -> str | None:
    """None if `right` carries on the clause `left`; else the words to put before it, often none."""
    left_words, right_words = (sentence.plain.count(" ", piece.start, piece.end) + 1 for piece in (left, right))
    has_speaker = bool(left.prefix or sentence.search("speaker", left.start, left.end))
    if joint.kind == "run_on":
        attribute = read(_alone(sentence, right)).main.attribute
        asking = sentence.match("opener", left.start) and not sentence.match("possessive", left.start)
        return "" if attribute in _PREDICATES | {"name"} and (asking or has_speaker) else None
    if not has_speaker and left_words <= 4 and joint.kind != "breaks" and _is_preamble(sentence, left, joint, right):
        return None
    if (verb := sentence.match("bare_verb", right.start)) and not sentence.match("question", right.start):
        # After a comma or a verb such as "feel", "like" is no verb.
        comparing = sentence.plain.startswith("like ", right.start) and (
            joint.kind == "pause" or not read(_alone(sentence, left)).main.attribute
        )
        if not comparing and (subject := _subject_words(sentence, left)):
            disagrees = verb[0].endswith(("s", "does not")) and subject.lower() in ("i", "we")
            return None if disagrees or right_words == 1 else subject
    if has_speaker and (copula := _shared_copula(sentence, left, right)) is not None:
        return copula
    if sentence.match("role_intro", right.start):
        return ""
    if joint.kind == "pause" and left_words > 4 and read(_alone(sentence, right)).main.attribute == "age":
        return ""
    if (
        sentence.match("dependent", right.start)
        and joint.kind != "breaks"
        and not sentence.match("opener", right.start)
    ):
        return None
    if sentence.match("opener", right.start):
        only_a_noun = sentence.match("possessive", right.start) and right_words <= 2
        return None if only_a_noun or sentence.match("relative", right.start) else ""
    if joint.kind == "breaks":
        return "" if right_words > 2 else None
    if _continues_a_phrase(sentence, left, joint):
        return None
    if joint.kind == "pause" and right_words >= 4 and left_words >= 2 and sentence.plain[joint.start] != ":":
        return "" if has_speaker or left_words > 4 else None
    return None


def _continues_a_phrase(sentence: Wording, left: _Piece, joint: _Joint) -> bool:
    """A comma between two adjectives, or before the last item of a list, ends nothing."""
    near = max(left.start, sentence.offsets[max(0, sentence.index(joint.start) - 4)])
    last_item = sentence.match("and", joint.end + 1) and "," in sentence.plain[near : left.end]
    return bool(last_item or sentence.search("unfinished", near, left.end))


def _is_preamble(sentence: Wording, left: _Piece, joint: _Joint, right: _Piece) -> bool:
    """Words that belong to the clause after them: "On Fridays, ...", "From now on, ...", "Ana and I ..."."""
    if joint.kind == "and":
        return bool(sentence.match("and_me", right.start))
    if sentence.match("role_intro", left.start):
        return False
    return any(sentence.match(name, left.start) for name in ("setting", "past", "topic_question"))


def _subject_words(sentence: Wording, left: _Piece) -> str:
    """The subject that a bare verb shares with the clause before it."""
    if left.prefix:
        return left.prefix.split("'")[0].split("’")[0]
    if speaker := sentence.match("speaker", left.start):
        return re.split("['’ ]|(?<=[iI])(?=m|ve)", sentence.typed(*speaker.span()))[0]
    if sentence.match("possessive", left.start) and (relative := _mention(sentence, left.start, left.end)):
        return relative
    return ""


def _shared_copula(sentence: Wording, left: _Piece, right: _Piece) -> str | None:
    """Split "I'm 29, vegan and from Leeds" where the next item is a different thing that one can be."""
    if not (left.prefix == sentence.language.copula or sentence.match("self_copula", left.start)):
        return None
    if sentence.match("opener", right.start) or not sentence.match("adjective", right.start):
        return None
    before = read(_alone(sentence, left)).main.attribute
    if read(_alone(sentence, right)).main.attribute == "age":
        return sentence.language.copula if sentence.language.code == "en" else ""
    attribute = read(_alone(sentence, right._replace(prefix=sentence.language.copula))).main.attribute
    if attribute in _PREDICATES and (attribute != before or attribute == "condition"):
        return sentence.language.copula
    return None


def _alone(sentence: Wording, piece: _Piece) -> Wording:
    return Wording(f"{piece.prefix} {sentence.typed(piece.start, piece.end)}".strip(), sentence.language)


def _clause(sentence: Wording, piece: _Piece, number: int) -> Clause | None:
    if piece.end <= piece.start:
        return None
    start, prefix = piece.start, piece.prefix
    if (intro := sentence.match("role_intro", start)) and any(
        kind_of(key.key) in _ROLES for key in sentence.keys_in(intro.end(), piece.end)[:3]
    ):
        start, prefix = intro.end() + 1, sentence.language.copula
    last = piece.end >= len(sentence.plain)
    first = sentence.words[sentence.index(start)]
    stop = len(sentence.text) if last else sentence.words[sentence.index(piece.end)].start
    begin = first.start - (sentence.text[first.start - 1 : first.start] in tuple('"“«'))
    text = " ".join(f"{prefix} {sentence.text[begin:stop]}".split()).strip(_EDGES)
    if text.count("(") != text.count(")"):
        text = text.rstrip("()") + ")" if "(" in text.rstrip("()") else text.replace(")", "").rstrip("( ")
    asks = False
    if "?" in sentence.text[-4:] and sentence.search("tag"):
        text = text.rstrip("?! ")
    elif "?" in sentence.text[-4:]:
        if (sentence.match("question", start) and not prefix) or not sentence.plain[:start].strip(", "):
            asks = last or bool(sentence.match("question", start))
        elif last and sentence.text.startswith("¿"):
            asks = not sentence.match("speaker", start)
        text = text if asks else text.rstrip("?! ")
    if len(text) > MAX_CLAUSE:
        text = text[: MAX_CLAUSE - 1].rsplit(" ", 1)[0] + "…"
    before = sentence.offsets[max(0, sentence.index(piece.start) - 3)]
    follows_from = piece.start > 3 and bool(sentence.search("consequence", before, piece.start))
    return Clause(text, number, asks, follows_from=follows_from) if text else None


def _link(earlier: list[Clause], clause: Clause, sentence: Wording, piece: _Piece) -> Clause | None:
    """Make a clause that points back readable, by naming who it is about or by joining it to the one before."""
    previous = Wording(earlier[-1].text, sentence.language)
    topic = previous.match("topic_question")
    joins = bool(topic and topic.end() == len(previous.plain))
    if not joins and (
        piece.prefix or not (sentence.match("anaphor", piece.start) or sentence.match("naming", piece.start))
    ):
        return clause
    relative = _mention(previous, 0, len(previous.plain))
    introduced = read(previous).main
    same_sentence = earlier[-1].sentence == clause.sentence
    joins |= introduced.attribute == "exists" and bool(sentence.search("naming", piece.start, piece.end))
    joins |= (
        same_sentence and len(previous.words) <= 4 and not previous.search("speaker") and not previous.match("opener")
    )
    joins |= same_sentence and bool(relative) and len(previous.words) <= 3
    if joins and len(earlier[-1].text) + len(clause.text) < MAX_CLAUSE - 2:
        before = earlier.pop().text
        return Clause(f"{before}{', ' if same_sentence else ' '}{clause.text}", clause.sentence)
    if relative and (pronoun := sentence.match("pronoun", piece.start)):
        rest = re.sub(r"^\w+?(?=s?\b)", "", clause.text, count=1)
        if group(pronoun, "owner"):
            rest = "'s " + clause.text.partition(" ")[2]
        elif group(pronoun, "dropped"):
            rest = " " + clause.text[0].lower() + clause.text[1:]
        return Clause((relative + rest)[:MAX_CLAUSE], clause.sentence, clause.asks)
    return Clause(clause.text, clause.sentence, clause.asks, leans=True)


def _mention(wording: Wording, start: int, end: int) -> str:
    """The last "my sister" or "my dog Rex" in a span, as typed."""
    for key in reversed(wording.keys_in(start, end)):
        if kind_of(key.key) in ("kin", "pet") and (owner := _owner(wording, key)) is not None:
            name = next((other for other in wording.keys if other.start == key.end + 1 and other.is_name), key)
            return wording.typed(owner, name.end)
    return ""


def _owner(wording: Wording, relative: Key) -> int | None:
    index = wording.index(relative.start)
    starts = (wording.offsets[before] for before in (index - 1, index - 2) if before >= 0)
    return next((s for s in starts if wording.match("possessive", s) and wording.match("first_person", s)), None)


def named_relative(wording: Wording) -> str:
    """The words "my dog Rex" in a clause that is otherwise a request or passing talk, or ""."""
    mention = Wording(_mention(wording, 0, len(wording.plain)), wording.language)
    if len(mention.keys) != 2 or mention.keys[0].key in ACQUAINTANCES or kind_of(mention.keys[1].key):
        return ""
    plural = mention.plain[: mention.keys[0].end].endswith("s") and mention.language.code != "fr"
    return mention.text if mention.keys[1].is_name and not plural else ""
