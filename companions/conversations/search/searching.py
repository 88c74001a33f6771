"""A search of one person's log: the time phrase sets the window, and the words rank inside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from django.conf import settings

from companions.accounts.models import Person
from companions.conversations.earlier import in_context
from companions.conversations.models import Message
from companions.conversations.scope import Scope
from companions.conversations.search.cache import open_index
from companions.conversations.search.deep import RERANKED, blend, passage_of
from companions.conversations.search.indexing import is_reply
from companions.conversations.search.phrases import lines_with_phrase
from companions.conversations.search.pieces import pieces_of
from companions.conversations.search.query import read_query, subject_stems
from companions.conversations.search.ranking import Candidate, list_window, rank
from companions.language.echo import without_context
from companions.language.encoder import Encoder, peek_encoder
from companions.language.facts.lines import Line
from companions.language.reranker import Reranker, get_reranker
from companions.language.secrets import is_bare_code
from companions.language.terms import guess_language
from companions.language.time_phrases import TimePhraseError, TimeQuery, Window, parse_query
from companions.lookups import placeholders, select

MAX_QUERY = 2000
"""Characters of a query that are read."""


@dataclass(frozen=True)
class Hit:
    message: Message
    rank: int
    """From 1. Lines in the window come before those outside it."""
    in_window: bool
    """Said in the window, or speaking of it. True for every hit when there is no window."""
    score: float
    relevant: bool
    """Good enough to be put into a prompt unasked."""


@dataclass(frozen=True)
class Results:
    window: Window | None
    phrase: str
    words: str
    hits: list[Hit]
    """In time order."""
    reranked: bool
    total: int = 0
    """How many lines matched, of which `hits` are the best."""


def search(
    person: Person,
    query: str,
    *,
    limit: int,
    now: datetime,
    effort: Literal["fast", "deep"] = "fast",
    scope: Scope | None = None,
    vector: np.ndarray | None = None,
    lenient: bool = False,
) -> Results:
    """The best `limit` lines in `scope`, or in the whole log. `person` must be freshly read: it dates the cache.

    `lenient` is for a turn's text. It reads an impossible date as plain words, where a query raises `TimePhraseError`.
    """
    language = person.language or guess_language(query)
    asked = _parse(query[:MAX_QUERY], now.astimezone(person.zone), language, lenient=lenient)
    span = (asked.window.start.timestamp(), asked.window.end.timestamp()) if asked.window else None
    if limit < 1 or not (span or asked.words.strip()):
        return Results(asked.window, asked.phrase, asked.words, [], reranked=False)
    listing = span is not None and not subject_stems(asked.words, has_window=True)
    encoder = peek_encoder(settings.ENCODER)
    reranker = get_reranker(settings.RERANKER) if effort == "deep" and not listing else None

    cosines: dict[int, np.ndarray] = {}
    with open_index(person, encoder) as index:
        view = index.view(scope)
        if span and listing:
            candidates, total = list_window(index, view, span, limit)
        else:
            # In a turn, a companion's name is there to address it.
            encode, nicknames = _encoding(encoder, vector), not lenient
            read = read_query(
                asked.words, index, view, span=span, encode=encode, language=language, nicknames=nicknames
            )
            candidates, total = rank(index, view, read, max(limit, RERANKED) if reranker else limit)
            if reranker:
                cosines = index.piece_cosines([one.key for one in candidates[:RERANKED]], read.vector)
        # The index holds no common words. A turn's context does without: "thanks" asks for nothing.
        only_common_words = not (span or lenient or subject_stems(asked.words, has_window=False))
        in_view = set(index.keys.values.take(view.rows).tolist()) if only_common_words else set()

    if exact := lines_with_phrase(person, asked.words, in_view):
        others = [candidate for candidate in candidates if candidate.key not in exact]
        candidates = [*(Candidate(key, 1.0, True, True, assured=True) for key in exact[:limit]), *others]
        total = max(total, len(exact) + len(others))
    messages = _load(person, [candidate.key for candidate in candidates], scope)
    candidates = [candidate for candidate in candidates if candidate.key in messages]
    if reranker:
        candidates = _rerank(reranker, asked.words, candidates, messages, cosines)
    chosen = sorted(candidates[:limit], key=lambda candidate: not candidate.in_window)
    hits = [
        Hit(messages[one.key], position, one.in_window or span is None, one.score, one.relevant)
        for position, one in enumerate(chosen, 1)
    ]
    for hit in hits if scope else ():
        # A context that the client sent back may hold what the companion is no longer told.
        hit.message.text = without_context(hit.message.text)
    hits.sort(key=lambda hit: (hit.message.at, hit.message.number))
    return Results(asked.window, asked.phrase, asked.words, hits, reranked=reranker is not None, total=total)


def _parse(query: str, now: datetime, language: str, *, lenient: bool) -> TimeQuery:
    try:
        return parse_query(query, now=now, language=language)
    except TimePhraseError:
        if not lenient:
            raise
        return TimeQuery(window=None, phrase="", words=query)


def _encoding(encoder: Encoder | None, vector: np.ndarray | None) -> Callable[[str], np.ndarray] | None:
    if encoder is None:
        return None
    return lambda words: encoder.encode([words])[0] if vector is None else vector


def _load(person: Person, keys: list[int], scope: Scope | None) -> dict[int, Message]:
    """The rows have the last word: a line deleted or withheld since `person` was read is left out.

    So is one that holds a secret, unless its owner is asking.
    """
    if not keys:
        return {}
    return {
        line.pk: line
        for line in select(Message, f"id IN {placeholders(keys)}", *keys)
        if line.person_id == person.pk and (scope is None or _may_be_told(line, scope))
    }


def _may_be_told(line: Message, scope: Scope) -> bool:
    place = {"line": line.pk, "conversation": line.conversation_id}
    return scope.allows(**place, off_record=line.off_record, withheld=line.withheld) and not _is_secret(line)


def _is_secret(line: Message) -> bool:
    """A bare word or code may answer a request for a password. Only such a line is worth a query for the one before."""
    is_bare = " " not in line.text.strip() or is_bare_code(line.text)
    before = in_context([line])[0].before if is_bare and line.role == Message.Role.USER else ()
    return Line(line.text, before).holds_secret


def _rerank(
    reranker: Reranker,
    words: str,
    candidates: Sequence[Candidate],
    messages: dict[int, Message],
    cosines: dict[int, np.ndarray],
) -> list[Candidate]:
    passages = []
    for candidate in candidates[:RERANKED]:
        line = messages[candidate.key]
        text = without_context(line.text)
        pieces = pieces_of(text, is_reply=is_reply(line.role, line.kind))
        passage = passage_of(text, pieces, cosines.get(line.pk, np.empty(0)), words)
        passages.append(f"{line.speaker}: {passage}" if line.speaker else passage)
    return blend(candidates, reranker.score(words, passages))
