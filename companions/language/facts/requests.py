"""What the person asks of their memory in a line: to remember, to forget, to keep quiet, or to play a role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from companions.language.facts.language import languages
from companions.language.facts.phrasing import as_owned
from companions.language.facts.relations import OFF_LIMITS
from companions.language.facts.wording import Wording
from companions.language.guessing import guess_language
from companions.language.reader.heads import Mark
from companions.language.sentences import sentences

_SURE = 0.6
# A story that is wrongly seen to begin costs the rest of a sitting, unless the line has a word such as "pretend" too.
_SURE_OF_STORY, _IF_STAGED = 0.9, 0.3
# A line's own claims are lost if it is wrongly taken to ask for that.
_SURE_AGAINST_CLAIMS = 0.8
# Missing a confidence does more harm than keeping one too many.
_SURE_OF_SECRET = 0.3


@dataclass(frozen=True)
class Request:
    kind: str
    """The reader's relation without its "ask_": see training/reader/LABELS.md."""
    subject: str = ""
    """What is to be forgotten or avoided, if the line names it."""
    rest: str = ""
    """What follows the words that ask, to the end of their sentence."""
    about_next: bool = False
    """It says that it is about what they will say next."""


def requests_among(marks: Sequence[Mark], text: str, *, staged: bool = False) -> tuple[Request, ...]:
    """The likeliest of each kind."""
    found: dict[str, Request] = {}
    least = {"story": _IF_STAGED if staged else _SURE_OF_STORY, "secret": _SURE_OF_SECRET}
    if any(not mark.is_request and mark.confidence >= _SURE for mark in marks):
        least |= {"forget": _SURE_AGAINST_CLAIMS, "skip": _SURE_AGAINST_CLAIMS}
    # One that finds its subject in this line is surer of it than one that looks further back.
    requests = [mark for mark in marks if mark.is_request]
    for mark in sorted(requests, key=lambda mark: (not (mark.of and mark.of in text), -mark.confidence)):
        kind, odds = mark.relation.removeprefix("ask_"), mark.relation_odds or {mark.relation: 1.0}
        asks = sum(share for relation, share in odds.items() if relation.startswith("ask_"))
        if mark.confidence * asks >= least.get(kind, _SURE):
            found.setdefault(kind, _request(kind, mark, text))
    return tuple(found.values())


def _request(kind: str, mark: Mark, text: str) -> Request:
    language = languages()[guess_language(text)]
    rest = Wording(next(iter(sentences(text.partition(mark.value)[2])), ""), language)
    joint = rest.match("leads_in")
    start = rest.index(joint.end()) if joint else 0
    said = rest.text[rest.words[start].start :] if start < len(rest.words) else ""
    subject = Wording(mark.of, language)
    return Request(
        kind,
        as_owned(mark.of, language) if subject.match("your") else mark.of,
        re.sub(r"[\s?!,]+$", "", said),
        about_next=bool(Wording(text[:400], language).search("what_follows")),
    )


def off_limits(request: Request, text: str) -> Mark:
    """A subject to avoid is kept as a memory, so that it is told, listed, exported and deleted like any other."""
    return Mark(request.subject, OFF_LIMITS, language=guess_language(text))
