"""The rolling summary: the sentences that best map a conversation's latest exchanges."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from companions.conversations.models import Message
from companions.conversations.topics import Gist
from companions.language.sentences import shorten

WINDOW = 20
PICKS = 5
SENTENCE = 200


def window(conversation_id: int) -> QuerySet[Message]:
    """The lines that a summary maps, latest first."""
    return Message.objects.filter(conversation_id=conversation_id, withheld=False).order_by("-at", "-number")[:WINDOW]


def latest_lines(conversation_id: int) -> list[Message]:
    return list(window(conversation_id))[::-1]


def pick_sentences(gists: Sequence[Gist]) -> list[dict[str, Any]]:
    """Greedily takes the sentence that covers most of the recurring terms not yet covered, one a line at most."""
    candidates = [
        (position, sentence, terms)
        for position, gist in enumerate(gists)
        for sentence, terms in gist.sentences.items()
        if len(terms) >= 2
    ]
    weights = Counter(term for _, _, terms in candidates for term in terms)
    own = [1.5 if gist.line.role == Message.Role.USER else 1.0 for gist in gists]

    def worth(candidate: tuple[int, str, frozenset[str]]) -> float:
        position, _, terms = candidate
        return (
            own[position] * (1 + position / len(gists)) * sum(map(weights.__getitem__, terms)) / math.sqrt(len(terms))
        )

    picked: dict[int, str] = {}
    while candidates and len(picked) < PICKS and worth(best := max(candidates, key=worth)):
        picked[best[0]] = best[1]
        for term in best[2]:
            weights[term] = 0
        candidates = [candidate for candidate in candidates if candidate[0] != best[0]]
    return [_pick(gists[position].line, picked[position]) for position in sorted(picked)]


def _pick(line: Message, sentence: str) -> dict[str, Any]:
    return {
        "line": line.pk,
        "message": line.client_id,
        "at": line.at.isoformat(),
        "role": line.role,
        "companion": line.companion_id,
        "text": shorten(sentence, SENTENCE),
    }
