"""Loads each model once a process, and remembers for a while that one could not be had."""

import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from companions.language.neural.store import converted_folder, obtain

logger = logging.getLogger(__name__)

RETRY_SECONDS = 180

Model = TypeVar("Model")
State = Literal["ready", "loading", "unavailable", "off"]


@dataclass
class _Slot(Generic[Model]):
    model: Model | None = None
    failed_at: float | None = None
    loading: threading.Lock = field(default_factory=threading.Lock)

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
        """The model, waiting for its download and conversion if need be."""
        if _is_off(source):
            return None
        slot = self._slot(source)
        if slot.model is None:
            with slot.loading:
                self._fill(slot, source)
        return slot.model

    def peek(self, source: str) -> Model | None:
        """The model if it is in memory or converted on disk. Otherwise None, and it is fetched in the background."""
        if _is_off(source):
            return None
        slot = self._slot(source)
        if slot.model is not None or slot.resting:
            return slot.model
        if converted_folder(source, self._tuning).is_dir():
            return self.get(source)
        if not slot.loading.locked():
            threading.Thread(target=self.get, args=(source,), name="model-fetch", daemon=True).start()
        return None

    def state(self, source: str) -> State:
        """Where the model stands, without loading it. One that is converted on disk counts as ready."""
        if _is_off(source):
            return "off"
        slot = self._slot(source)
        if slot.model is not None:
            return "ready"
        if slot.resting:
            return "unavailable"
        if converted_folder(source, self._tuning).is_dir():
            return "ready"
        return "loading" if slot.failed_at is None else "unavailable"

    def _slot(self, source: str) -> _Slot[Model]:
        return self._slots.get(source) or self._slots.setdefault(source, _Slot())

    def _fill(self, slot: _Slot[Model], source: str) -> None:
        if slot.model is not None or slot.resting:
            return
        try:
            slot.model = self._load(source, obtain(source, self._tuning))
        except Exception as error:
            slot.failed_at = time.monotonic()
            logger.warning("The model %s is unavailable, and will be tried again later: %s", source, error)
