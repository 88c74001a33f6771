"""Search over one person's log. See docs/search.md.

`searching` answers a query from the `cache`, which holds an `index` for each person; `indexing` is the worker's
part. The other modules are pure.
"""

from companions.conversations.search.cache import open_index
from companions.conversations.search.early_vectors import vector_of_turn
from companions.conversations.search.excerpts import best_excerpt, matched_spans
from companions.conversations.search.indexing import encode_ahead, index_lines, mark_stale
from companions.conversations.search.searching import Hit, Results, search

__all__ = [
    "Hit",
    "Results",
    "best_excerpt",
    "encode_ahead",
    "index_lines",
    "mark_stale",
    "matched_spans",
    "open_index",
    "search",
    "vector_of_turn",
]
