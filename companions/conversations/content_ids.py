"""Ids for lines that come without one, which `resending.py` then recognises. No Django, for the readers' sake.

Ids are stored, and so are the marks of deleted ones, so how an id is spelt can never change.
"""

import hashlib
import sqlite3
import unicodedata
import weakref
from collections.abc import Callable
from dataclasses import dataclass

_TYPESET = (("‘", "'"), ("’", "'"), ("“", '"'), ("”", '"'), ("–", "-"), ("—", "-"))


def stable_id(*parts: object) -> str:
    """A digest of the parts that does not depend on how an editor saved accents, spaces, quotes or line ends."""
    digest = hashlib.blake2b(digest_size=16)
    for part in parts:
        text = unicodedata.normalize("NFKC", str(part))
        for typeset, typed in _TYPESET:
            text = text.replace(typeset, typed)
        data = " ".join(text.split()).encode("utf-8", "surrogatepass")
        digest.update(b"%d:%b" % (len(data), data))
    return digest.hexdigest()


def _exact_digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Spelling:
    """How content becomes a digest, and how that and a count become an id."""

    digest: Callable[..., str]
    numbered: Callable[[str, int], str]


IN_FILES = Spelling(stable_id, lambda digest, times: stable_id(digest, times) if times else digest)
IN_CALLS = Spelling(_exact_digest, lambda digest, times: f"mem0-{digest}-{times}")


class ContentIds:
    """Names a line after its content, and how many times that came before.

    So "ok" said twice stays two lines, and lines added or removed leave the others' ids alone.
    """

    def __init__(self, spelling: Spelling = IN_FILES) -> None:
        self._spelling = spelling
        # The counts grow with the file, so they spill into a nameless temporary one. A reading can be continued by
        # another thread, never by two at once.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("CREATE TABLE seen (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")
        weakref.finalize(self, self._seen.close)

    def next(self, *content: object) -> str:
        return self.next_with_spares(*content, spares=0)[0]

    def next_with_spares(self, *content: object, spares: int) -> list[str]:
        """The line's id, then those that it would have if its content had come before once more, twice more…"""
        digest = self._spelling.digest(*content)
        key = bytes.fromhex(digest)
        (times,) = self._seen.execute("SELECT times FROM seen WHERE digest = ?", (key,)).fetchone() or (0,)
        self._seen.execute("INSERT OR REPLACE INTO seen VALUES (?, ?)", (key, times + 1))
        return [self._spelling.numbered(digest, times + more) for more in range(spares + 1)]
