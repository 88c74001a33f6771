"""The rolling summary: the sentences that best map a conversation's latest exchanges."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from companions.conversations.models import Message
from companions.conversations.topics import quotable
from companions.language.sentences import shorten
from companions.language.terms import stems

WINDOW = 20
PICKS = 5
SENTENCE = 200


def latest_lines(conversation_id: int) -> list[Message]:
    lines = Message.objects.filter(conversation_id=conversation_id, withheld=False).order_by("-at", "-number")
    return list(lines[:WINDOW])[::-1]


def pick_sentences(lines: Sequence[Message]) -> list[dict[str, Any]]:
    """Greedily takes the sentence that covers most of the recurring terms not yet covered, one a line at most."""
    candidates = [
        (position, sentence, terms)
        for position, line in enumerate(lines)
        for sentence in quotable(line)
        if len(terms := set(stems(sentence))) >= 2
    ]
    weights = Counter(term for _, _, terms in candidates for term in terms)

    def worth(candidate: tuple[int, str, set[str]]) -> float:
        position, _, terms = candidate
        own = 1.5 if lines[position].role == Message.Role.USER else 1.0
        return own * (1 + position / len(lines)) * sum(weights[term] for term in terms) / math.sqrt(len(terms))

    picked: dict[int, str] = {}
    while candidates and len(picked) < PICKS and worth(best := max(candidates, key=worth)):
        picked[best[0]] = best[1]
        for term in best[2]:
            weights[term] = 0
        candidates = [candidate for candidate in candidates if candidate[0] != best[0]]
    return [_pick(lines[position], picked[position]) for position in sorted(picked)]


def _pick(line: Message, sentence: str) -> dict[str, Any]:
    return {
        "line": line.pk,
        "message": line.client_id,
        "at": line.at.isoformat(),
        "role": line.role,
        "companion": line.companion_id,
        "text": shorten(sentence, SENTENCE),
    }
