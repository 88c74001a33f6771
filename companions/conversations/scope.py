"""Which lines of a person's log one turn may draw on.

`Scope.allows` is the rule. The two other forms are there for speed, and a property test holds them to it.
"""

from dataclasses import dataclass

import numpy as np
from django.db.models import Q

from companions.lookups import placeholders

# The lines of a chat that go to the LLM as its history, from any door: what `Scope(current=chat)` allows.
SENT_AS_HISTORY = Q(withheld=False)


@dataclass(frozen=True)
class Scope:
    """Conversations and lines are named by primary key. `memory_admin.context.audience` decides the values."""

    current: int | None = None
    others: frozenset[int] = frozenset()
    hidden: frozenset[int] = frozenset()

    def allows(self, *, line: int, conversation: int, off_record: bool, withheld: bool) -> bool:
        if withheld or line in self.hidden:
            return False
        return conversation == self.current or (conversation in self.others and not off_record)

    def allows_each(
        self, *, lines: np.ndarray, conversations: np.ndarray, off_record: np.ndarray, withheld: np.ndarray
    ) -> np.ndarray:
        """`allows`, for a whole log at once."""
        allowed = np.isin(conversations, list(self.others)) & ~off_record
        if self.current is not None:
            allowed |= conversations == self.current
        if self.hidden:
            allowed &= ~np.isin(lines, list(self.hidden))
        return allowed & ~withheld

    def narrowing_sql(self) -> tuple[str, list[int | None]]:
        """A condition on `conversation_id` and `off_record`, and its values, that keeps every row `allows` does.

        Rows that pass still go through `allows`: the hidden lines can be too many to put into a query.
        """
        condition = f"(conversation_id = %s OR (conversation_id IN {placeholders(self.others)} AND NOT off_record))"
        return condition, [self.current, *self.others]
