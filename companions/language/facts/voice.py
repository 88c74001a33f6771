"""Finds the part of a message that the person says in their own voice, and in earnest."""

import re
from collections.abc import Iterator

from companions.language.facts.language import languages
from companions.language.facts.wording import Wording
from companions.language.lexicon import LEXICONS
from companions.language.terms import fold

MAX_SENTENCE = 1000
MAX_SENTENCES = 240

_CODE = re.compile(r"```.*?(?:```|\Z)|^(?: {4}|\t|>).*?$", re.DOTALL | re.MULTILINE)
_QUOTED = re.compile(
    r"""  "[^"]{1,2000}" | “[^“”]{1,2000}” | «[^«»]{1,2000}» | `[^`\n]{1,300}`
        | (?<!\w)['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)""",
    re.VERBOSE,
)
_ACTION = re.compile(r"(?:^|(?<=[.!?\"] ))\*[^\W\d_]+ [^*\n]{1,200}\*(?!\*)", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?…]++[)\]]?(?=\s|$)|[;\n。！？]|(?=¿)|(?<=[a-z]{2})[.!?](?=[A-Z][a-z' ])")
_SHORTENED = "|".join(re.escape(word) for lexicon in LEXICONS.values() for word in lexicon.abbreviations.split())
_ABBREVIATION = re.compile(rf"(?:\b(?:{_SHORTENED})|(?:\.|\b(?-i:(?=[A-HJ-Z])))[a-z])$", re.IGNORECASE)
_NOT_PROSE = re.compile(r"[{}]|=>|==|\w\(\)|</|\w = |^\W*(?:#|//|--) |^\s*\d\d:\d\d:\d\d")
_TURN = re.compile(r"^[A-Z][\w .]{1,20}: \S", re.MULTILINE)
_TITLE_WORDS = 5
# What another tool put around or before the person's words: a tagged block, a gateway's time stamp.
_TAGGED = re.compile(r"<([a-z][\w-]{2,40})(?: [^<>]{0,200})?>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_STAMP = re.compile(r"^\s*\[[^\[\]\n]{0,60}\d:\d\d[^\[\]\n]{0,30}\]", re.MULTILINE)
_SPEAKER = re.compile(r"\s*\[([^\[\]\n]{1,40})\]:")
_ASIDE = re.compile(r"(?:^|[(\[])(?P<label>[^()\[:\n]{2,20}):(?P<words>[^)\]]+)")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_SHORT_INSTRUCTION = 12


def speaker_of(message: str) -> str:
    """The name in a label such as "[Ana]:", which clients put before each line of a shared room."""
    label = _SPEAKER.match(_STAMP.sub("", message[:300]))
    return label[1] if label else ""


def unwrapped(message: str) -> str:
    return _STAMP.sub("", _TAGGED.sub("\n", message))


def own_words(message: str) -> str:
    """What is left without wrappers, code, quotations, pasted text, role-play, suppositions and jokes."""
    text = unwrapped(message)
    if label := _SPEAKER.match(text):
        # Whatever follows the next label is someone else's.
        text = re.split(r"\n\[[^\[\]\n]{1,40}\]:", text[label.end() :], maxsplit=1)[0]
    opening, *pasted = _BLANK_LINE.split(text.strip(), maxsplit=1)
    if pasted and len(opening.split()) <= _SHORT_INSTRUCTION and Wording(opening).search("pasted"):
        text = opening
    sentences = [sentence.text.strip() for sentence in _own_sentences(text)]
    return "".join(sentence + (" " if sentence[-1] in ".!?…" else "\n") for sentence in sentences).strip()


def aside_in(message: str) -> str:
    """What a player says in their own voice, by the custom of role-play: "(OOC: back in five)"."""
    found = _ASIDE.search(unwrapped(message)[:MAX_SENTENCE])
    label = fold(found["label"]).strip() if found else ""
    is_aside = any(language.patterns["out_of_role"].fullmatch(label) for language in languages().values())
    return found["words"].strip() if found and label and is_aside else ""


def may_stage_a_story(message: str) -> bool:
    """Whether `own_words` leaves out words that may begin a role-play, or step out of one."""
    text = unwrapped(message)[:MAX_SENTENCE]
    return bool(_ACTION.search(text) or Wording(text).search("staged"))


def _own_sentences(message: str) -> list[Wording]:
    if _ACTION.search(message) or _is_transcript(message):
        return []
    texts = list(_sentences(_QUOTED.sub(_keep_title, _CODE.sub("\n", message))))
    if len(texts) > MAX_SENTENCES:
        # In a message this long, the person's own words stand before or after what they pasted.
        texts = texts[: MAX_SENTENCES // 2] + texts[-MAX_SENTENCES // 2 :]
    sentences: list[Wording] = []
    for text in texts:
        wording = Wording(text)
        if not wording.words or _NOT_PROSE.search(text):
            continue
        if wording.search("staged") or _sets_a_scene(wording):
            break
        if retraction := wording.search("retraction"):
            if wording.index(retraction.start()) < 3:
                del sentences[-1:]
            continue
        colon = f"{wording.plain} ".find(" : ") + 1  # Not the one in 10:30.
        if colon > 0 and wording.search("pasted", 0, colon):
            sentences.append(_before(wording, colon))
            break
        cuts = [match.start() for match in (wording.search("unreal"), wording.search("reported")) if match]
        sentences.append(_before(wording, min(cuts)) if cuts else wording)
    return [sentence for sentence in sentences if sentence.words]


def _before(wording: Wording, position: int) -> Wording:
    return Wording(wording.text[: wording.words[wording.index(position)].start], wording.language)


def _sets_a_scene(wording: Wording) -> bool:
    """A stage direction: "[as my wizard] I am 300 years old"."""
    return wording.text.startswith(("[", "(")) and bool(wording.match("in_role"))


def _keep_title(quoted: re.Match[str]) -> str:
    """A title or a nickname in quotation marks is part of the sentence; anything longer is someone's speech."""
    words = quoted[0][1:-1].split()
    if len(words) > _TITLE_WORDS or (len(words) > 1 and Wording(quoted[0]).search("first_person")):
        return "\n"
    return quoted[0]


def _is_transcript(message: str) -> bool:
    speakers = _TURN.findall(message)
    return len(speakers) > len({speaker[:-1] for speaker in speakers}) + 1


def _sentences(text: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        if end[0] == "." and _ABBREVIATION.search(text[max(start, end.start() - 8) : end.start()]):
            continue
        if sentence := text[start : end.end()].strip():
            yield sentence[:MAX_SENTENCE]
        start = end.end()
    if sentence := text[start:].strip():
        yield sentence[:MAX_SENTENCE]
