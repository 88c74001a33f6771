"""How sure the classifier must be before a clause is kept.

The classifier sees a clause alone. Its surroundings matter too: a short message is usually sent to say one thing,
while most of a chatty one is reaction, plans and anecdote. The amounts are in log-odds.
"""

from companions.language.facts.clauses import Clause
from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import Frame
from companions.language.facts.wording import Wording

CHATTY_MESSAGE = 150
LONG_MESSAGE = 1200

# Wording that fits passing talk as well as it fits a fact: "I have ...", "I'm a ...".
LOOSE_CLAIMS = frozenset({"", "own", "role", "use", "any", "consume", "dwelling", "project", "property", "switch"})
_CORE_CLAIMS = frozenset({
    "name", "age", "birthday", "home", "origin", "job", "status", "diet", "allergy", "favourite", "speaks",
})  # fmt: skip
_RAMBLING_WORDS = 14
_TERSE_WORDS = 8


def bar(clause: Clause, wording: Wording, frame: Frame, category: str, *, message_length: int, alone: bool) -> float:
    """`alone` says that the clause is the whole of its message."""
    chatty = message_length > CHATTY_MESSAGE
    attribute = frame.main.attribute
    loose, core = attribute in LOOSE_CLAIMS, attribute in _CORE_CLAIMS and not frame.past
    lasting, personal = bool(wording.search("lasting")), bool(wording.search("first_person"))
    style = category == "style"
    # Each line is a reason for doubt, and what it costs in a short message and in a chatty one.
    doubts = [
        (True, 0.2, 0.9),
        (message_length > LONG_MESSAGE, 0, 1),
        (loose and not frame.changed, 0.4 if alone else 1, 1.2),
        (loose and not lasting, 0 if alone else 0.4, 1.3),
        (not core and len(wording.words) > _RAMBLING_WORDS, 0, 1.2),
        (not core and not lasting and wording.search("passing"), 1, 1),
        (not core and wording.match("tentative") and not (style and lasting), 4 if loose and not alone else 1, 7),
        (loose and wording.match("episode"), 0 if alone else 0.5, 3.5),
        (wording.match("question") and not wording.search("tag"), 3, 3),
        (not lasting and wording.match("request"), 4, 7),
        (_points_elsewhere(wording, frame), 3, 5),
        (clause.leans, 0, 4),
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
        # Missing a change leaves a stale memory standing.
        (frame.changed and (not loose or attribute in ("any", "switch")), -1, 0),
    ]
    return sum(in_chatty if chatty else in_short for holds, in_short, in_chatty in doubts if holds)


def _opens_on_the_person(wording: Wording) -> bool:
    return bool(wording.match("first_person") or wording.search("speaker", 0, wording.offsets[:6][-1]))


def _names_a_style(wording: Wording) -> bool:
    return any(rule.pattern.search(wording.plain) for rule in wording.language.style if not rule.needs)


def _points_elsewhere(wording: Wording, frame: Frame) -> bool:
    """A liking for "them" or "that" means nothing without the line before."""
    vague = wording.search("vague", 1) if frame.main.attribute == "like" else None
    return vague is not None and len(wording.keys_in(0, vague.start())) <= 1 and not frame.names
