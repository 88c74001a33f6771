"""Loads each model once a process, replaces a damaged one, and remembers for a while that one could not be had."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from companions.language.neural.store import converted_folder, has_checksums, is_intact, obtain

logger = logging.getLogger(__name__)

RETRY_SECONDS = 180
# Long enough to convert a model again. If it must be downloaded too, work goes on without it meanwhile.
REPAIR_WAIT_SECONDS = 20

Model = TypeVar("Model")
State = Literal["ready", "loading", "unavailable", "off"]


@dataclass
class _Slot(Generic[Model]):
    model: Model | None = None
    failed_at: float | None = None
    damaged_at: float | None = None
    # Held while the cache is read, which takes a moment, and never while fetching, which may take minutes.
    lock: threading.Lock = field(default_factory=threading.Lock)
    fetching: threading.Thread | None = None

    @property
    def resting(self) -> bool:
        return self.failed_at is not None and time.monotonic() - self.failed_at < RETRY_SECONDS


def _is_off(source: str) -> bool:
    return source.strip().lower() in ("", "none")


class Registry(Generic[Model]):
    def __init__(self, load: Callable[[str, Path], Model], tuning: Path | None = None) -> None:
        """`tuning` holds weights of our own, to be laid over each model."""
        self._load = load
        self._tuning = tuning
        self._slots: dict[str, _Slot[Model]] = {}
        self._inherited: list[object] = []
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        """A model's threads do not survive a fork. It is kept unused, since freeing it would wait for them."""
        self._inherited.append(self._slots)
        self._slots = {}

    def get(self, source: str) -> Model | None:
        """The model, waiting for its first download and conversion if need be."""
        if (model := self.peek(source)) is not None:
            return model
        slot = self._slot(source)
        if slot.fetching:
            slot.fetching.join(slot.damaged_at and slot.damaged_at + REPAIR_WAIT_SECONDS - time.monotonic())
        return slot.model

    def peek(self, source: str) -> Model | None:
        """The model if it is in memory or converted on disk. Otherwise None, and it is fetched in the background."""
        if _is_off(source):
            return None
        slot = self._slot(source)
        if slot.model is not None:
            return slot.model
        with slot.lock:
            if not (slot.fetching and slot.fetching.is_alive()) and slot.model is None and not slot.resting:
                self._read_cache(slot, source)
                if slot.model is None:
                    fetching = threading.Thread(target=self._fetch, args=(slot, source), name="fetch", daemon=True)
                    fetching.start()
                    slot.fetching = fetching
            return slot.model

    def state(self, source: str) -> State:
        """Where the model stands, without loading it. One on disk counts as ready until it is found damaged."""
        if _is_off(source):
            return "off"
        slot = self._slot(source)
        if slot.model is not None:
            return "ready"
        if slot.resting:
            return "unavailable"
        is_fetching = slot.fetching is not None and slot.fetching.is_alive()
        if slot.damaged_at is None and not is_fetching and converted_folder(source, self._tuning).is_dir():
            return "ready"
        return "loading" if slot.failed_at is None else "unavailable"

    def _slot(self, source: str) -> _Slot[Model]:
        return self._slots.get(source) or self._slots.setdefault(source, _Slot())

    def _read_cache(self, slot: _Slot[Model], source: str) -> None:
        folder = converted_folder(source, self._tuning)
        if slot.damaged_at is not None or not folder.is_dir():
            return
        if not has_checksums(folder) or is_intact(folder):
            with suppress(Exception):  # Fetching tries again, and logs the cause.
                slot.model = self._load(source, folder)
        if slot.model is None and not is_intact(folder):
            slot.damaged_at = time.monotonic()
            logger.warning("The cached model %s is damaged. Running on words until it is converted again.", source)

    def _fetch(self, slot: _Slot[Model], source: str) -> None:
        try:
            slot.model = self._load(source, obtain(source, self._tuning))
        except Exception as error:
            slot.failed_at = time.monotonic()
            logger.warning("The model %s is unavailable, and will be tried again later: %s", source, error)
