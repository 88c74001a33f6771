"""Reads safetensors files with numpy. The format's own library cannot give numpy bfloat16, which some encoders use."""

import hashlib
import json
import struct
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from companions.language.neural.store import BASE_MODEL, ModelError

SCALES = ".scales"
"""Added to the name of a matrix of 8-bit integers, it names what each row is to be multiplied by."""

_DTYPES = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16, "I8": np.int8}
_BASE_FINGERPRINT = "b0d6bc45e582b343"


class Weights(Mapping[str, np.ndarray]):
    """A file's tensors in float32, by their names without the architecture's prefix."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            (size,) = struct.unpack("<Q", file.read(8))
            header = json.loads(file.read(size))
        header.pop("__metadata__", None)
        self._entries = {name.removeprefix("roberta.").removeprefix("bert."): at for name, at in header.items()}
        self._data = np.memmap(path, mode="r", offset=8 + size)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, name: str) -> np.ndarray:
        entry = self._entries[name]
        if entry["dtype"] not in _DTYPES or (entry["dtype"] == "I8" and name + SCALES not in self._entries):
            raise ModelError(f"weights of type {entry['dtype']} are not supported")
        start, end = entry["data_offsets"]
        stored = self._data[start:end].view(_DTYPES[entry["dtype"]])
        if entry["dtype"] == "BF16":
            # A bfloat16 is the upper half of a float32.
            stored = (stored.astype(np.uint32) << 16).view(np.float32)
        values = np.array(stored, np.float32).reshape(entry["shape"])
        return values * self[name + SCALES] if entry["dtype"] == "I8" else values


@cache
def is_base_model(source: str) -> bool:
    """Whether a hub name or a folder holds the base model's weights."""
    path = Path(source).expanduser() / "model.safetensors"
    if not path.is_file():
        return source == BASE_MODEL
    sample = Weights(path)["encoder.layer.0.output.dense.weight"]
    return hashlib.sha256(sample.tobytes()).hexdigest().startswith(_BASE_FINGERPRINT)
