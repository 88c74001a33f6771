"""Would a person recognise their graph? How many of its main subjects are words of the facts known about them?"""

from collections.abc import Iterator

from benchmarks.associations.histories import Corpora, learn, own_lines
from benchmarks.associations.verdicts import Verdict
from companions.associations.network import Network
from companions.language.terms import fold

SHOWN = 20


def recognised(data: Corpora) -> Iterator[Verdict]:
    for corpus, folder in (("REALTALK", "real-talk"), ("written lives", "lives")):
        ours, frequency = [], []
        for person in data.people(folder):
            keys = tuple(fold(key).split()[0] for fact in person["facts"] for key in fact["keys"])
            for chat in person["chats"]:
                network = Network(learn(own_lines(chat).lines))
                commonest = sorted(network.graph.links, key=lambda stem: (-network.lines(stem), stem))
                ours += [fold(network.word(stem)).startswith(keys) for stem in network.subjects()[:SHOWN]]
                frequency += [fold(network.word(stem)).startswith(keys) for stem in commonest[:SHOWN]]
        if ours:
            with_salience, without = sum(ours) / len(ours), sum(frequency) / len(frequency)
            figures = f"{with_salience:.2f} of {len(ours)} subjects, against {without:.2f} of the commonest words"
            yield Verdict(f"subjects are recognised, {corpus}", with_salience >= 2 * without, figures)
