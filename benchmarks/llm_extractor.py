"""`python -m benchmarks.extraction --llm`: extraction as the product does it, with a count of the fallbacks."""

import os
import time
from collections import Counter
from collections.abc import Sequence

from companions.language.encoder import Encoder, get_encoder
from companions.language.facts import Fact, Verdict
from companions.language.facts.lines import Line
from companions.language.llm import Endpoint, Model
from companions.language.llm.comparison import judge_with
from companions.language.llm.extraction import extract_with


class LLMExtractor:
    def __init__(self, endpoint: Endpoint, encoder: Encoder | None) -> None:
        self._troubles: Counter[str] = Counter()
        self._by_model: list[bool] = []
        self._model = Model(endpoint, on_trouble=lambda trouble: self._troubles.update([str(trouble)]))
        self._encoder, self._started = encoder, time.monotonic()

    @classmethod
    def from_environment(cls) -> "LLMExtractor":
        url, model, key = (os.environ.get(f"LLM_{name}", "") for name in ("BASE_URL", "MODEL", "API_KEY"))
        try:
            endpoint = Endpoint(url, model, key, float(os.environ.get("LLM_TIMEOUT") or 60))
        except ValueError as error:
            raise SystemExit(str(error)) from None
        return cls(endpoint, get_encoder())

    def extract(self, texts: Sequence[str]) -> list[list[Fact]]:
        """One message a call, as in a live chat."""
        found = [extract_with(self._model, [Line(text)], self._encoder)[0] for text in texts]
        self._by_model += [one.by_model for one in found]
        return [one.facts for one in found]

    def judge(self, new: Fact, known: Sequence[Fact]) -> list[Verdict]:
        return judge_with(self._model, new, known, self._encoder)

    def account(self) -> str:
        troubles = "".join(f"; {count} times: {trouble}" for trouble, count in self._troubles.most_common())
        return (
            f"The LLM alone read {sum(self._by_model)} of {len(self._by_model)} messages, and the built-in extractor "
            f"the rest, in {time.monotonic() - self._started:.0f} s{troubles}"
        )
