"""Whether a line that names the value of a known fact takes that fact for granted.

"Off to my pottery class" states nothing that the reader would keep. But once it is known that the person is into
pottery, far less is needed to see that a second companion has heard of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from companions.language.encoder import Encoder
from companions.language.facts.claims import LONGEST_READ, fact_from
from companions.language.facts.frames import SELF, Fact
from companions.language.facts.lines import Line
from companions.language.facts.phrasing import is_about_someone, plain_sentence
from companions.language.facts.values import root
from companions.language.facts.voice import own_words, speaker_of
from companions.language.facts.wording import Wording
from companions.language.reader.heads import Mark
from companions.language.reader.networks import Network, network_beside, word_network
from companions.language.reader.passages import Passage, passages
from companions.language.reader.reading import bearings_of, mark_of
from companions.language.sentences import sentences

SURE_OF_MENTION = 0.5
_PLACES_A_LINE = 2
_SENTENCE_ENDS = ".!?…\n"


def can_be_mentioned(fact: Fact) -> bool:
    """A number or a wish about replies turns up in too many other senses, and to name a thing is not to want it."""
    claim = fact.frame.main
    if claim.attribute == "wants":
        return False
    has_words = any(not key.isdigit() for key in claim.value) and bool(fact.frame.plain)
    return has_words and len(fact.frame.claims) == 1 and (claim.subject, claim.time) == (SELF, "now")


def value_roots(fact: Fact) -> frozenset[str]:
    return frozenset(map(root, fact.frame.main.value))


def roots_in(text: str) -> frozenset[str]:
    wording = Wording(text[:LONGEST_READ])
    return frozenset(root(word) for key in wording.keys for word in (key.key, wording.spelt(key)))


def hints_in(asked: Sequence[tuple[Line, Fact]], encoder: Encoder | None) -> list[Fact | None]:
    """For each line and fact, the hint by which the line bears the fact out, if it does."""
    network = network_beside(encoder)
    places = [(n, *place) for n, pair in enumerate(asked) for place in islice(_places(*pair), _PLACES_A_LINE)]
    shown = [passage.around(first, last).beside(asked[n][1].frame.plain) for n, passage, first, last in places]
    hints: list[Fact | None] = [None] * len(asked)
    for (n, passage, first, last), odds in zip(places, bearings_of(shown, "shows", network), strict=True):
        line, fact = asked[n]
        if odds >= SURE_OF_MENTION and not hints[n] and _has_its_sense(fact, passage, (first, last), network):
            flags, language = frozenset(() if fact.frame.main.positive else ("not",)), Wording(line.text[:400]).language
            said = Mark(passage.typed(first, last), fact.frame.main.attribute, flags, language=language.code)
            hint = fact_from(plain_sentence(said) or said.value, [said], network.version)
            hints[n] = replace(hint, frame=replace(hint.frame, claims=fact.frame.claims), sure=False, firm=False)
    return hints


def _places(line: Line, fact: Fact) -> Iterator[tuple[Passage, int, int]]:
    """Each passage in which the person's own words name the value, with its first and last word there."""
    text = "" if speaker_of(line.text) or line.holds_secret else own_words(line.text)[:LONGEST_READ]
    wording, wanted = Wording(text), value_roots(fact)
    keys = [(key, {root(key.key), root(wording.spelt(key))} & wanted) for key in wording.keys]
    spans = []
    for start in (n for n, (_, found) in enumerate(keys) if found):
        run = [(key, found) for key, found in keys[start : start + len(wanted)] if found]
        if wanted.issubset(set().union(*(found for _, found in run))):
            first, last = wording.index(run[0][0].start), wording.index(run[-1][0].end) - 1
            spans.append((wording.words[first].start, wording.words[last].end))
    for passage in passages(text, line.before) if spans else ():
        for start, end in spans:
            own = enumerate(passage.words[passage.first :], passage.first)
            inside = [n for n, word in own if word.start < end and start < word.end]
            if inside and _is_of_themselves(passage, inside[-1]):
                yield passage, inside[0], inside[-1]


def _has_its_sense(fact: Fact, passage: Passage, span: tuple[int, int], network: Network) -> bool:
    """Beside a fact, the reader can overlook a denial or another subject that it sees in the line alone."""
    [states], [rough] = network.states([passage]), word_network().states([passage])
    mark = mark_of(passage, network, states, rough, span)
    is_own = not is_about_someone(mark)
    return is_own and mark.time in ("now", "planned") and ("not" not in mark.flags) == fact.frame.main.positive


def _is_of_themselves(passage: Passage, last: int) -> bool:
    """Its sentence is no question, and speaks in the first person."""
    word = passage.words[last]
    start = max(word.source.rfind(end, 0, word.start) for end in _SENTENCE_ENDS) + 1
    sentence = sentences(word.source[start:])[0]
    return not sentence.endswith("?") and bool(Wording(sentence).search("first_person"))
