"""Whether a line ends a known fact without denying it: "handed my keys back to the landlord" ends a home.

The reader is shown the fact beside the line. That costs a run of it for each pair, so few pairs are shown.
"""

from collections.abc import Sequence

from companions.language.encoder import Encoder
from companions.language.facts.claims import LONGEST_READ
from companions.language.facts.frames import SELF, Fact
from companions.language.facts.lines import Line
from companions.language.facts.values import cosine_to
from companions.language.facts.voice import aside_in, own_words
from companions.language.reader.networks import network_beside
from companions.language.reader.passages import passages
from companions.language.reader.reading import bearings_of, likeliest_news
from companions.language.terms import stems

FACTS_A_CHANGE = 12
NEAR = 0.2
"""Below this cosine, the reader is more often wrong than right when it sees an ending."""
SURE_OF_ENDING = 0.85

# An allergy, a name or a taste ends only when the person says so.
_PASSING = frozenset({
    "home", "job", "employer", "team", "workplace", "jobless", "school", "studies", "is", "status", "exists",
    "lives_with", "does", "plays", "learning", "project", "owns", "car", "phone", "uses", "diet", "avoids", "schedule",
    "limit", "health", "money", "trouble",
})  # fmt: skip
_SHARED_WORD = 0.3


def can_end(fact: Fact) -> bool:
    """A text with other claims too is left alone."""
    claim = fact.frame.main
    return (
        len(fact.frame.claims) == 1 and claim.time == "now" and (claim.attribute in _PASSING or claim.subject != SELF)
    )


class News:
    """A line that tells of a change."""

    def __init__(self, line: Line) -> None:
        own = aside_in(line.text) or own_words(line.text)
        self._line = line
        self.passage = likeliest_news(list(passages(own[:LONGEST_READ], line.before)))

    def nearest(self, facts: Sequence[Fact], encoder: Encoder) -> list[int]:
        """The positions of those that are worth asking about."""
        if not self.passage:
            return []
        [vector] = encoder.encode([self.passage.typed(self.passage.first, len(self.passage.words) - 1)])
        words = set(stems(self._line.around))
        nearness = [cosine_to(one, vector) + _SHARED_WORD * (not words.isdisjoint(stems(one.text))) for one in facts]
        return sorted((n for n, one in enumerate(nearness) if one >= NEAR), key=lambda n: -nearness[n])[:FACTS_A_CHANGE]


def are_ended(asked: Sequence[tuple[News, Fact]], encoder: Encoder) -> list[bool]:
    shown = {n: news.passage.beside(fact.text) for n, (news, fact) in enumerate(asked) if news.passage}
    odds = dict(zip(shown, bearings_of(list(shown.values()), "ends", network_beside(encoder)), strict=True))
    return [odds.get(n, 0) >= SURE_OF_ENDING for n in range(len(asked))]
