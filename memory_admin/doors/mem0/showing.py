"""Memories, people and agents as mem0 shows them."""

import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, timedelta
from itertools import islice
from typing import Any

from memory_admin.actions.runs import names
from memory_admin.actions.runs.adding import Added
from memory_admin.actions.runs.reading import Selection
from memory_admin.actions.runs.users import Reach
from memory_admin.doors.mem0.filters import Filter, Shown


def shown(memory: Any) -> Shown:
    agents = [names.agent_id_of(source.companion) for source in memory.sources if source.companion]
    runs = [name for source in memory.sources if (name := names.run_id_of(source))]
    last_told = memory.expires_at and memory.expires_at.astimezone(UTC) - timedelta.resolution
    return {
        "id": str(memory.uid),
        "memory": memory.text,
        "user_id": memory.person.user_id,
        "agent_id": next((name for name in reversed(agents) if name != names.DEFAULT), None),
        "run_id": runs[-1] if runs else None,
        "agent_ids": sorted(set(agents) - {names.DEFAULT}),
        "run_ids": sorted(set(runs)),
        "metadata": memory.readable_metadata,
        "categories": [memory.category],
        "created_at": min([memory.created_at, *(source.said_at for source in memory.sources)]),
        "updated_at": memory.said_at,
        "expiration_date": last_told and last_told.date(),
    }


def result_of(added: Added) -> dict[str, Any]:
    text, event = added.memory.text, "ADD" if added.is_new else "NONE"
    return {"id": str(added.memory.uid), "memory": text, "data": {"memory": text}, "event": event}


def page_of(selection: Selection, wanted: Filter, *, start: int, size: int) -> tuple[int, list[Shown]]:
    """How many pass, and one page of them."""
    if not wanted.tests and wanted.run_id is None:
        return len(selection.pks), [shown(memory) for memory in islice(selection.load(start, first=size), size)]
    passing = [one for _pk, one in _passing(selection.load(), wanted)]
    return len(passing), passing[start : start + size]


def best_of(selection: Selection, wanted: Filter, count: int) -> list[Shown]:
    best = islice(_passing(selection.load(first=count), wanted), count)
    return [one | {"score": round(selection.scores[pk], 4)} for pk, one in best]


def _passing(memories: Iterable[Any], wanted: Filter) -> Iterator[tuple[int, Shown]]:
    run_id = wanted.run_id
    for memory in memories:
        one = shown(memory)
        if (run_id is None or run_id in one["run_ids"]) and wanted.passes(one):
            yield memory.pk, one | ({"run_id": run_id} if run_id else {})


def with_only(fields: list[str] | None, memories: list[Shown]) -> list[Shown]:
    return [{name: one[name] for name in one if not fields or name in ("id", *fields)} for one in memories]


def history_of(memory: Any) -> list[dict[str, Any]]:
    """An update deletes the earlier words, so the history says that there was one and not what it changed."""
    one = shown(memory)
    updates = [source.said_at for source in memory.sources if source.origin.startswith(f"{names.UPDATED}:")]
    events = [("ADD", None if updates else memory.text, one["created_at"])]
    events += [("UPDATE", memory.text, at) for at in updates[:1]]
    return [
        {
            "id": str(uuid.uuid5(memory.uid, event)),
            "memory_id": one["id"],
            "user_id": one["user_id"],
            "event": event,
            "old_memory": None,
            "new_memory": text,
            "created_at": at,
            "updated_at": at,
        }
        for event, text, at in events
    ]


def entities_of(reach: Reach) -> list[dict[str, Any]]:
    """The client's `reset` deletes these in order. The organization comes first, so that it is refused at once."""
    found = [("app", reach.organization, None), *(("user", user_id, at) for user_id, at in reach.people)]
    found += [("agent", name, None) for name in reach.agents]
    return [{"id": f"{kind}:{name}", "type": kind, "name": name, "created_at": at} for kind, name, at in found]
