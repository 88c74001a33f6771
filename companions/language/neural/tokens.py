"""Text to token ids, for the two families of tokenizer that the supported models use."""

import hashlib
from pathlib import Path
from typing import Protocol


class Tokenizer(Protocol):
    first: int
    last: int
    between: list[int]
    """What separates the two texts of a pair."""

    def ids(self, text: str) -> list[int]: ...


class SentencePiece:
    """XLM-R's vocabulary. The `tokenizers` library gives the same ids from five times the memory."""

    first, last, between = 0, 2, [2, 2]
    _UNKNOWN = 3

    def __init__(self, path: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_file=str(path))

    def ids(self, text: str) -> list[int]:
        # XLM-R shifts SentencePiece's ids by one to make room for its padding token.
        return [piece + 1 if piece else self._UNKNOWN for piece in self._processor.encode(text)]


class _General:
    def __init__(self, path: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(path)).compile()
        self.first, self.last = self._tokenizer.encode("").ids
        self.between = [self.last]

    def ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids[1:-1])


_loaded: dict[bytes, SentencePiece] = {}


def load_tokenizer(folder: Path) -> Tokenizer:
    """The encoder, the reader and the reranker share one vocabulary, which takes some 50 MB to hold."""
    pieces = folder / "sentencepiece.model"
    if not pieces.is_file():
        return _General(folder / "tokenizer.json")
    digest = hashlib.sha256(pieces.read_bytes()).digest()
    return _loaded.get(digest) or _loaded.setdefault(digest, SentencePiece(pieces))
