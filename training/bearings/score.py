"""Scores bearings on the people who were held out: python -m training.bearings.score"""

from collections import Counter, defaultdict

from companions.language.encoder import get_encoder
from companions.language.facts.implied import SURE_OF_ENDING
from companions.language.facts.mentions import SURE_OF_MENTION
from companions.language.reader.networks import network_beside
from companions.language.reader.passages import passages
from companions.language.reader.reading import bearings_of
from training.bearings.examples import real_pairs, written_lines


def main() -> None:
    network = network_beside(get_encoder())
    written = [pair for one in written_lines() for pair in one.pairs]
    for bearing, sure, labelled in (("shows", SURE_OF_MENTION, real_pairs()), ("ends", SURE_OF_ENDING, written)):
        pairs = [pair for pair in labelled if pair.line.held_out]
        shown = [next(passages(pair.line.text, pair.line.before)).beside(pair.fact) for pair in pairs]
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for pair, odds in zip(pairs, bearings_of(shown, bearing, network), strict=True):
            is_so, found = pair.bearing == bearing, odds >= sure
            totals[pair.line.language] += Counter(pairs=1, labelled=is_so, found=found, right=is_so and found)
        for language, counts in sorted(totals.items()):
            precision, recall = counts["right"] / max(counts["found"], 1), counts["right"] / counts["labelled"]
            share = f"{counts['labelled']} of {counts['pairs']} pairs"
            print(f"{bearing}, {language}: {share}, precision {precision:.2f}, recall {recall:.2f}")


if __name__ == "__main__":
    main()
