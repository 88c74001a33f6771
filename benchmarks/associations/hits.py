"""Given one term of an unseen line, does priming name another of its terms?

Small talk is neither asked about nor a hit, and the other systems do not hear it, so that none wastes an answer on it.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.associations.histories import History, learn, stems_of, without_small_talk
from benchmarks.associations.peer import run_la_caja
from benchmarks.associations.verdicts import Verdict, paired
from companions.associations.graph import Rules
from companions.associations.network import Network
from companions.associations.priming import prime_term

TOP = 5
QUIET = 128
DORMANCIES = (0, 32, QUIET, 512)
# la-caja leaves consolidation to its caller. It is run both ways, and judged by the better.
LA_CAJA_MODES = {"la-caja never consolidated": 0, "la-caja consolidated": Rules().consolidate_every}

Answers = dict[str, list[str]]


class Query(NamedTuple):
    cue: str
    others: set[str]
    quiet_for: int

    def is_hit(self, answers: Answers) -> bool:
        return not self.others.isdisjoint(answers[self.cue])


def priming(corpus: str, histories: list[History], la_caja: Path | None) -> Iterator[Verdict]:
    results: dict[str, list[tuple[int, bool]]] = defaultdict(list)
    for history in histories:
        queries = _queries(history)
        for system, answers in _systems(history, sorted({query.cue for query in queries}), la_caja).items():
            results[system] += [(query.quiet_for, query.is_hit(answers)) for query in queries]

    def rate(system: str, least: int = 0, below: float = float("inf")) -> float:
        return fmean([hit for quiet, hit in results[system] if least <= quiet < below] or [float("nan")])

    bands = list(zip(DORMANCIES, (*DORMANCIES[1:], float("inf")), strict=True))
    print(f"        hit@{TOP}, {corpus}, {len(results['ours'])} queries: all, then by lines since last heard {bands}")
    for system in results:
        print(f"        {system:28}{rate(system):.3f} " + "".join(f" {rate(system, *band):.3f}" for band in bands))
    ours, chance, frequency = rate("ours"), rate("chance"), rate("frequency")
    if la_caja:
        theirs = max(map(rate, LA_CAJA_MODES))
        yield Verdict(f"priming against la-caja, {corpus}", ours >= theirs, f"{ours:.3f} against {theirs:.3f}")
    yield Verdict(f"priming against chance, {corpus}", ours >= 5 * chance, f"{ours:.3f} against {chance:.3f}")
    yield Verdict(f"priming against frequency, {corpus}", ours > frequency, f"{ours:.3f} against {frequency:.3f}")
    ours, chance = rate("ours", QUIET + 1), rate("chance", QUIET + 1)
    yield Verdict(f"priming revives a quiet topic, {corpus}", ours >= 2 * chance, f"{ours:.3f} against {chance:.3f}")


def rehydration(history: History) -> Iterator[Verdict]:
    queries = _queries(history)
    cues = sorted({query.cue for query in queries})
    on, off = (_ours(history, cues, Rules(rehydrate=rehydrate)) for rehydrate in (True, False))
    yield paired("rehydration", ((query.is_hit(on), query.is_hit(off)) for query in queries))


def _queries(history: History) -> list[Query]:
    past = history.past
    quiet_for = {stem: len(past) - number for number, line in enumerate(past, start=1) for stem, _ in line}
    lines = [terms for line in history.future if len(terms := set(stems_of(without_small_talk(line)))) > 1]
    return [Query(cue, terms - {cue}, quiet_for[cue]) for terms in lines for cue in sorted(terms) if cue in quiet_for]


def _systems(history: History, cues: list[str], la_caja: Path | None) -> dict[str, Answers]:
    past = [without_small_talk(line) for line in history.past]
    counts = Counter(stem for line in past for stem in sorted(set(stems_of(line))))
    commonest, known, chance = [stem for stem, _ in counts.most_common(TOP + 1)], sorted(counts), random.Random(0)
    systems = {
        "ours": _ours(history, cues, Rules()),
        "frequency": {cue: [stem for stem in commonest if stem != cue][:TOP] for cue in cues},
        "chance": {cue: chance.sample(known, TOP) for cue in cues},
    }
    if la_caja:
        for name, every in LA_CAJA_MODES.items():
            systems[name] = run_la_caja(la_caja, past, cues=cues, consolidate_every=every)["primed"]
    return systems


def _ours(history: History, cues: list[str], rules: Rules) -> Answers:
    network = Network(learn(history.past, rules))
    return {cue: [item.stem for item in prime_term(network, cue, limit=TOP)] for cue in cues}
