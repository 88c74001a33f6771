"""The vectors of a person's lines, a byte a dimension, and their likeness to a query."""

from collections.abc import Sequence

import numpy as np

from companions.conversations.search.columns import Column

EXACT_PIECES = 2048
"""Beyond this many pieces, their signs pick the ones worth an exact product, and stand in for the rest."""
# So that their floats stay in the processor's cache.
_LINES_AT_ONCE = 256


def pack(vectors: np.ndarray) -> bytes:
    """The stored form of a line's vectors. Only direction matters, so each is scaled to fill a byte."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return np.rint(vectors * (127 / peaks)).astype(np.int8).tobytes()


def _signs(vectors: np.ndarray) -> np.ndarray:
    bits = np.packbits(vectors > 0, axis=1)
    words = np.zeros((len(bits), -(-bits.shape[1] // 8) * 8), np.uint8)
    words[:, : bits.shape[1]] = bits
    return words.view(np.uint64)


def _scales_and_shares(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From lines by pieces by dimensions: what makes each piece a unit vector, and then the sum of a line's."""
    products = np.einsum("lpd,lqd->lpq", lines, lines)
    scales = 1 / np.sqrt(np.maximum(np.einsum("lpp->lp", products), 1))
    wholes = (products * scales[:, :, None] * scales[:, None, :]).sum(axis=(1, 2))
    return scales, 1 / np.sqrt(np.maximum(wholes, 1e-12))[:, None]


class VectorIndex:
    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self.piece_rows = Column(np.int32)
        self._bytes = Column(np.int8, dimensions)
        self._scales = Column(np.float32)
        # What a piece adds to the vector of its whole line.
        self._shares = Column(np.float32)
        self._signs = [Column(np.uint64) for _ in range(-(-dimensions // 64))]
        self._cosine_of_distance = np.cos(np.pi * np.arange(dimensions + 1) / max(dimensions, 1)).astype(np.float32)

    @property
    def nbytes(self) -> int:
        return sum(c.nbytes for c in (self.piece_rows, self._bytes, self._scales, self._shares, *self._signs))

    def add(self, rows: Sequence[int] | np.ndarray, packed: Sequence[bytes]) -> None:
        if not len(rows):
            return
        counts = np.fromiter(map(len, packed), np.intp, len(packed)) // self.dimensions
        pieces = np.frombuffer(b"".join(packed), np.int8).reshape(-1, self.dimensions)
        scales, shares = np.empty(len(pieces), np.float32), np.empty(len(pieces), np.float32)
        starts = np.cumsum(counts) - counts
        for count in set(counts.tolist()):
            lines = starts[counts == count, None] + np.arange(count)
            for first in range(0, len(lines), _LINES_AT_ONCE):
                places = lines[first : first + _LINES_AT_ONCE]
                scales[places], shares[places] = _scales_and_shares(pieces[places].astype(np.float32))
        self.piece_rows.extend(np.repeat(rows, counts))
        self._bytes.extend(pieces)
        self._scales.extend(scales)
        self._shares.extend(shares)
        for column, words in zip(self._signs, _signs(pieces).T, strict=True):
            column.extend(words)

    def likeness(self, query: np.ndarray, positions: np.ndarray, favoured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each line in view, the cosine of its best piece and that of the whole line; 0 without vectors.

        `positions` maps a row to its position in the view, or to -1. Lines that `favoured` marks get exact figures.
        """
        best, whole = np.zeros(len(favoured), np.float32), np.zeros(len(favoured), np.float32)
        owners = positions.take(self.piece_rows.values)
        pieces = np.flatnonzero(owners >= 0)
        owners = owners.take(pieces)
        if len(pieces) <= EXACT_PIECES:
            cosines = self._exact(query, pieces)
        else:
            distances = self._distances(query).take(pieces)
            cosines = self._cosine_of_distance.take(distances)
            exact = np.flatnonzero((distances <= self._cutoff(distances)) | favoured.take(owners))
            if len(exact) > 2 * EXACT_PIECES:
                exact = exact[np.argsort(distances[exact], kind="stable")[: 2 * EXACT_PIECES]]
            cosines[exact] = self._exact(query, pieces[exact])
        np.maximum.at(best, owners, cosines)
        np.add.at(whole, owners, cosines * self._shares.values.take(pieces))
        return best, whole

    def cosines_of(self, query: np.ndarray, row: int) -> np.ndarray:
        """Of each of one line's pieces, in order."""
        return self._exact(query, np.flatnonzero(self.piece_rows.values == row))

    def _exact(self, query: np.ndarray, pieces: np.ndarray) -> np.ndarray:
        # Unlike a matrix product, einsum gives a row the same last digit wherever it stands.
        products = np.einsum("ij,j->i", self._bytes.values.take(pieces, axis=0), query, dtype=np.float32)
        return products * self._scales.values.take(pieces)

    def _distances(self, query: np.ndarray) -> np.ndarray:
        distances = np.zeros(len(self.piece_rows), np.uint16)
        for column, word in zip(self._signs, _signs(query[None])[0], strict=True):
            distances += np.bitwise_count(column.values ^ word)
        return distances

    @staticmethod
    def _cutoff(distances: np.ndarray) -> int:
        return int(np.searchsorted(np.cumsum(np.bincount(distances)), EXACT_PIECES // 2))
