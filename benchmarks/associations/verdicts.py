"""A criterion, the figures it is judged on, and the test of significance that several share."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import comb

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Verdict:
    claim: str
    holds: bool
    figures: str

    def __str__(self) -> str:
        return f"{'holds  ' if self.holds else 'REFUTED'} {self.claim}: {self.figures}"


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value. Ties are left out."""
    trials = wins + losses
    return min(1.0, 2 * sum(comb(trials, k) for k in range(min(wins, losses) + 1)) / 2**trials)


def paired(claim: str, scores: Iterable[tuple[float, float]]) -> Verdict:
    """Whether the first score of each pair (with the mechanism) beats the second (without)."""
    pairs = list(scores)
    wins, losses = sum(on > off for on, off in pairs), sum(on < off for on, off in pairs)
    on, off = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    p = sign_test(wins, losses)
    figures = f"{on:.4f} with, {off:.4f} without; {wins} better, {losses} worse of {len(pairs)}; p = {p:.2g}"
    return Verdict(claim, wins > losses and p < SIGNIFICANT, figures)
