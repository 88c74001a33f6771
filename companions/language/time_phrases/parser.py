"""A memoizing parser for small rules over a lattice.

A pattern is a row of symbols: `a|b` is either, `a?` is optional, and a capitalised symbol hands its value to the rule's
function (None if it was left out). A function that returns None rejects the match. Rules may not be left-recursive.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from .periods import Period
from .tokens import Lattice, Readings
from .windows import Window

Build = TypeVar("Build", bound=Callable[..., Any])

# Real phrases nest far less and have far fewer readings; the limits keep the work per token bounded.
_DEEPEST = 30
_MOST_READINGS = 40


@dataclass(frozen=True, slots=True)
class Setting:
    """What a phrase is read against."""

    now: datetime
    month_first: bool
    ahead: bool = False
    # Talk is read less strictly than a search: "two months ago" is any time in that month.
    spoken: bool = False

    def settle(self, period: Period) -> Window:
        return period.soonest(self.now) if self.ahead else period.latest(self.now)


@dataclass(frozen=True, slots=True)
class _Step:
    symbols: tuple[str, ...]
    optional: bool
    kept: bool


class Grammar:
    def __init__(self) -> None:
        self.rules: dict[str, list[tuple[tuple[_Step, ...], Callable[..., Any]]]] = defaultdict(list)
        self._openers: dict[str, frozenset[str]] = {}

    def rule(self, symbol: str, *patterns: str) -> Callable[[Build], Build]:
        def register(build: Build) -> Build:
            for pattern in patterns:
                steps = tuple(
                    _Step(tuple(step.rstrip("?").lower().split("|")), step.endswith("?"), step[0].isupper())
                    for step in pattern.split()
                )
                self.rules[symbol].append((steps, build))
            return build

        return register

    def openers(self, symbol: str) -> frozenset[str]:
        """The terminals that the symbol can start with."""
        if symbol not in self._openers:
            found = {symbol}
            for steps, _ in self.rules.get(symbol, ()):
                for step in steps:
                    found.update(*map(self.openers, step.symbols))
                    if not step.optional:
                        break
            self._openers[symbol] = frozenset(found)
        return self._openers[symbol]


GRAMMAR = Grammar()
rule = GRAMMAR.rule


class Parser:
    def __init__(self, grammar: Grammar, lattice: Lattice, setting: Setting) -> None:
        self.grammar, self.lattice, self.setting = grammar, lattice, setting
        self._known: dict[tuple[str, int], Readings] = {}

    def read(self, symbol: str, index: int, depth: int = 0) -> Readings:
        """Every way to read the symbol from that token on, longest first, and then in the order of the rules."""
        terminals = self.lattice.symbols(index)
        if symbol not in self.grammar.rules:
            return terminals.get(symbol, [])
        if depth > _DEEPEST or self.grammar.openers(symbol).isdisjoint(terminals):
            return []
        if (symbol, index) not in self._known:
            found = [
                (end, value)
                for steps, build in self.grammar.rules[symbol]
                for end, values in self._match(steps, index, depth + 1)
                if (value := build(self.setting, *values)) is not None
            ]
            self._known[symbol, index] = sorted(found, key=lambda reading: -reading[0])[:_MOST_READINGS]
        return self._known[symbol, index]

    def _match(self, steps: tuple[_Step, ...], index: int, depth: int) -> list[tuple[int, tuple[Any, ...]]]:
        paths: list[tuple[int, tuple[Any, ...]]] = [(index, ())]
        for step in steps:
            longer = []
            for at, values in paths:
                for symbol in step.symbols:
                    for end, value in self.read(symbol, at, depth):
                        longer.append((end, (*values, value) if step.kept else values))
                if step.optional:
                    longer.append((at, (*values, None) if step.kept else values))
            if not longer:
                return []
            paths = longer
        return paths
