"""The part of a person's log that one turn may draw on."""

from dataclasses import dataclass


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
