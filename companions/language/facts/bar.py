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
_PERSONAL_CLAIMS = frozenset("name age birthday home origin job status diet allergy favourite speaks".split())


def bar(clause: Clause, wording: Wording, frame: Frame, category: str, *, message_length: int, alone: bool) -> float:
    chatty = message_length > CHATTY_MESSAGE
    loose = frame.main.attribute in LOOSE_CLAIMS
    lasting = bool(wording.search("lasting"))
    personal = bool(wording.search("first_person"))
    height = 0.2 + 0.7 * chatty + 1.0 * (message_length > LONG_MESSAGE)
    if loose and not lasting:
        height += 1.3 if chatty else 0.0 if alone else 0.4
    if wording.match("tentative"):
        height += 3.0 if chatty else 1.0
    if wording.search("passing") and not lasting and frame.main.attribute not in _PERSONAL_CLAIMS:
        height += 1.0
    if chatty and loose and wording.match("episode"):
        height += 2.0
    if (wording.match("question") and not wording.search("tag")) or _points_elsewhere(wording, frame):
        height += 3.0
    if category == "style":
        known = any(rule.pattern.search(wording.plain) for rule in wording.language.style if not rule.needs)
        height += 0.0 if lasting or not loose else 4.0 * chatty + 0.8 * (not known)
    elif not personal and loose and not alone:
        # Spanish needs no pronoun, so its absence says less there.
        height += 6.0 if chatty else 0.5 if frame.language == "es" or kind_of(frame.subject) else 1.2
    elif not personal and chatty:
        height += 2.0 if len(wording.words) <= 8 else 5.0
    if category != "style" and clause.follows_from and loose:
        height += 1.5
    if frame.changed and not chatty and (not loose or frame.main.attribute in ("any", "switch")):
        height -= 1.0  # missing a change leaves a stale memory standing
    if personal and frame.main.attribute in _PERSONAL_CLAIMS and not frame.past:
        height -= 0.8
    return height


def _points_elsewhere(wording: Wording, frame: Frame) -> bool:
    """ "I'm really into them" means nothing without the line before."""
    if frame.main.attribute != "like":
        return False
    vague = wording.search("vague", 1)
    return vague is not None and len(wording.keys_in(0, vague.start())) <= 1 and not frame.names
