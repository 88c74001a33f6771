"""How sure the classifier must be before a clause is kept.

The classifier sees a clause alone. Its surroundings matter too: a short message is usually sent to say one thing,
while most of a chatty one is reaction, plans and anecdote. The amounts are in log-odds.
"""

from companions.language.facts.clauses import Clause
from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import SELF, Frame
from companions.language.facts.wording import Wording

CHATTY_MESSAGE = 150
LONG_MESSAGE = 1200

# Wording that fits passing talk as well as it fits a fact: "I have ...", "I'm a ...".
LOOSE_CLAIMS = frozenset({"", "own", "role", "use", "any", "consume", "dwelling", "project", "property", "switch"})
_CORE_CLAIMS = frozenset({
    "name", "age", "birthday", "home", "origin", "job", "status", "diet", "allergy", "favourite", "speaks",
})  # fmt: skip
_BRIEF_MESSAGE = 80
_RAMBLING_WORDS = 14
_TERSE_WORDS = 8


def hopeless(clause: Clause, wording: Wording, *, message_length: int) -> bool:
    """The words alone rule the clause out, which spares the grammar and the encoder most of a chatty message."""
    if clause.asks or (clause.leans and not wording.search("speaker", 1)):
        return True
    if message_length <= CHATTY_MESSAGE or wording.search("vital"):
        return False
    impersonal = len(wording.words) > _TERSE_WORDS and not _is_personal(wording) and not wording.search("addressee")
    return bool(impersonal or wording.match("tentative")) and not wording.search("lasting")


def bar(clause: Clause, wording: Wording, frame: Frame, category: str, *, message_length: int, alone: bool) -> float:
    """`alone` says that the clause is the whole of its message."""
    chatty = min(max((message_length - _BRIEF_MESSAGE) / (CHATTY_MESSAGE - _BRIEF_MESSAGE), 0), 1)
    attribute = frame.main.attribute
    loose, core = attribute in LOOSE_CLAIMS, attribute in _CORE_CLAIMS and not frame.past
    lasting, personal = bool(wording.search("lasting")), _is_personal(wording)
    ongoing = bool(wording.match("ongoing") or wording.match("unspoken_subject"))
    style = category == "style"
    # Each line is a reason for doubt, and what it costs in a short message and in a chatty one. Between the two
    # lengths, so is the cost.
    doubts = [
        (True, 0.2, 0.9),
        (message_length > LONG_MESSAGE, 0, 1),
        (loose and not frame.changed, 0.4 if alone else 1, 1.2),
        (loose and not (lasting or ongoing), 0 if alone else 0.4, 1.3),
        (not core and len(wording.words) > _RAMBLING_WORDS, 0, 1.2),
        (not core and not lasting and wording.search("passing"), 1, 1),
        (not core and wording.match("tentative") and not (style and lasting), 4 if loose and not alone else 1, 7),
        (loose and not ongoing and category != "sensitive" and wording.match("episode"), 0 if alone else 0.5, 3.5),
        (not core and wording.match("going_well"), 0, 4),
        (wording.match("question") and not wording.search("tag"), 3, 3),
        (not lasting and wording.match("request"), 4, 7),
        (_points_elsewhere(wording, frame), 3, 5),
        (clause.leans, 0, 4),
        (not (style or core) and _is_thin(wording, frame), 0, 3),
        (not (style or core) and _dangles(wording, frame), 0 if alone else 2, 5),
        (loose and not style and wording.search("vague", 1), 0, 2),
        (not (style or core) and frame.language != "es" and not _opens_on_the_person(wording), 0, 2.5),
        (style and loose and not lasting, 0 if _names_a_style(wording) else 1.5, 4),
        (style and not _names_a_style(wording) and not wording.search("addressee"), 0, 4),
        (not style and loose and clause.follows_from, 1.5, 1.5),
        # Spanish needs no pronoun, so its absence says less there.
        (
            not (style or personal or alone) and loose,
            0.5 if frame.language == "es" or kind_of(frame.subject) else 1.2,
            6,
        ),
        (not (style or personal) and (alone or not loose), 0, 2 if len(wording.words) <= _TERSE_WORDS else 5),
        (core and (personal or attribute == "name"), -0.8, -0.8),
        (loose and wording.match("begun"), 0, -0.7),
        # Missing a change leaves a stale memory standing.
        (frame.changed and (not loose or attribute in ("any", "switch")), -1, 0),
    ]
    return sum(in_short + chatty * (in_chatty - in_short) for holds, in_short, in_chatty in doubts if holds)


def _is_personal(wording: Wording) -> bool:
    return bool(wording.search("first_person") or wording.match("unspoken_subject"))


def _opens_on_the_person(wording: Wording) -> bool:
    opens = wording.match("first_person") or wording.match("unspoken_subject")
    return bool(opens or wording.search("speaker", 0, wording.offsets[:6][-1]))


def _is_thin(wording: Wording, frame: Frame) -> bool:
    """It leaves out what the talk was about: "I'm a member", "I've been playing ever since"."""
    if frame.subject != SELF:
        return not (frame.keys or frame.who or wording.search("speaker"))
    return len(wording.keys) == 1 and frame.main.attribute in ("", "role", "own") and not kind_of(wording.keys[0].key)


def _dangles(wording: Wording, frame: Frame) -> bool:
    """A "them" or "there" with too little before it to stand for: "I've had them since May"."""
    pointer = wording.search("dangling", 1) if frame.subject == SELF or wording.match("speaker") else None
    return pointer is not None and len(wording.keys_in(0, pointer.start())) <= 1


def _names_a_style(wording: Wording) -> bool:
    return any(rule.pattern.search(wording.plain) for rule in wording.language.style if not rule.needs)


def _points_elsewhere(wording: Wording, frame: Frame) -> bool:
    """A liking for "them" or "that" means nothing without the line before."""
    vague = wording.search("vague", 1) if frame.main.attribute == "like" else None
    return vague is not None and len(wording.keys_in(0, vague.start())) <= 1 and not frame.names
