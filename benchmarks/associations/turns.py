"""Does priming help a turn? Measured through the real log, worker, search and context builder.

Small talk counts neither in the next line nor in the padding, since a context gains nothing by holding it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from benchmarks.associations.histories import LEARNT_SHARE, Corpora, stems_of, without_small_talk
from benchmarks.associations.ingest import newcomer
from benchmarks.associations.verdicts import Verdict, paired
from benchmarks.histories import History, locomo
from companions.accounts.models import Person
from companions.associations.hearing import terms_of
from companions.associations.store import prime
from companions.conversations.log import MAX_LINES, Line
from companions.conversations.models import Companion
from companions.conversations.search import search
from companions.language.terms import stems
from memory_admin.actions.messages import receive
from memory_admin.context import Context, audience_for, build_context
from memory_admin.work.pipeline import work_once

# Every line is encoded and read for facts, so only this many of the long histories take part.
LONGMEMEVAL_HISTORIES = 8
WIDENED_BY = 3


@dataclass(frozen=True)
class Turn:
    said: str
    next_terms: set[str]
    primed: Context
    plain: Context
    commonest: list[str]

    def share(self, terms: set[str]) -> float:
        return len(self.next_terms & terms) / len(self.next_terms)


def next_line_in_context(data: Corpora) -> Iterator[Verdict]:
    for corpus, turns in unseen_turns(data):
        scores = []
        for turn in turns:
            primed, plain = set(stems(turn.primed.prompt)), set(stems(turn.plain.prompt))
            added = sum(len(stems(item.text.replace(" (inferred)", ""))) for item in turn.primed.parts["associations"])
            # Both sides get the line itself, which the model sees anyway and which priming quotes as its cues.
            said = set(stems(turn.said))
            padding = [stem for stem in turn.commonest if stem not in plain and stem not in said][:added]
            scores.append([turn.share(terms | said) for terms in (primed, plain, plain.union(padding))])
        yield paired(f"priming helps the context, {corpus}", ((primed, plain) for primed, plain, _ in scores))
        yield paired(f"priming beats padding, {corpus}", ((primed, padded) for primed, _, padded in scores))


def widened_search(data: Corpora) -> Iterator[Verdict]:
    scores = []
    for history in map(locomo, data.locomo()):
        person, companion = _having_heard(_lines_of(history))
        for question in history.questions:
            words = [one.word for one in prime(person, companion, question.text, limit=WIDENED_BY)]
            recalls = []
            for query in (" ".join([question.text, *words]), question.text):
                hits = search(person, query, limit=10, now=question.now, lenient=True).hits
                recalls.append(
                    len(question.evidence & {hit.message.client_id for hit in hits}) / len(question.evidence)
                )
            scores.append((recalls[0], recalls[1]))
    yield paired("priming should widen search, LoCoMo", scores)


def unseen_turns(data: Corpora) -> Iterator[tuple[str, Iterator[Turn]]]:
    """In LoCoMo the first speaker is the person, and the second their companion."""
    talks = [_lines_of(locomo(conversation)) for conversation in data.locomo()]
    chats = data.histories()["LongMemEval"][:LONGMEMEVAL_HISTORIES]
    logs = {
        "LoCoMo": talks,
        "LongMemEval": [[Line("user", text) for text in chat.texts if text.strip()] for chat in chats],
        "REALTALK": [
            [Line(line["role"], line["text"], at=datetime.fromisoformat(line["at"])) for line in chat]
            for chat in data.realtalk()
        ],
    }
    for corpus, group in logs.items():
        if group:
            yield corpus, (turn for lines in group for turn in _turns(lines))


def _lines_of(history: History) -> list[Line]:
    return [Line(line.role, line.text, id=line.id, at=line.at, speaker=line.speaker) for line in history.lines]


def _subjects(text: str) -> set[str]:
    return set(stems_of(without_small_talk(terms_of(text))))


def _turns(lines: list[Line]) -> Iterator[Turn]:
    cut = int(len(lines) * LEARNT_SHARE)
    person, companion = _having_heard(lines[:cut])
    audience = audience_for(person, companion, conversation="chat")
    counts = Counter(stem for line in lines[:cut] if line.role == "user" for stem in sorted(_subjects(line.text)))
    commonest = [stem for stem, _ in counts.most_common()]
    for said, following in pairwise(line for line in lines[cut:] if line.role == "user"):
        if next_terms := _subjects(following.text):
            primed, plain = (build_context(audience, said.text, now=said.at, priming=on) for on in (True, False))
            yield Turn(said.text, next_terms, primed, plain, commonest)


def _having_heard(lines: list[Line]) -> tuple[Person, Companion]:
    person, companion = newcomer()
    for start in range(0, len(lines), MAX_LINES):
        receive(person, conversation="chat", cast=[companion], lines=lines[start : start + MAX_LINES])
    while work_once():
        pass
    person.refresh_from_db()
    if person.messages.filter(to_index=True).exists():
        raise RuntimeError("The worker left lines unindexed; its log says why.")
    return person, companion
