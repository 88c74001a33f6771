"""mem0's filters, read into a scope and tests on a memory as it is shown. What cannot be honoured is refused."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date
from typing import Any

from companions.errors import Invalid
from memory_admin.actions.runs.names import Ids
from memory_admin.doors.times import read_time

Shown = dict[str, Any]
Test = Callable[[Shown], bool]

IDS = ("user_id", "agent_id", "run_id")
MAX_DEPTH = 12
ORDERS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
# The values that each field has for one memory.
VALUES: dict[str, Callable[[Shown], list[str]]] = {
    "id": lambda memory: [memory["id"]],
    "agent_id": lambda memory: memory["agent_ids"],
    "run_id": lambda memory: memory["run_ids"],
    "categories": lambda memory: memory["categories"],
    "keywords": lambda memory: [memory["memory"]],
}


@dataclass
class Filter:
    """`ids` holds those of `IDS` that must have one value; `tests` holds all the rest."""

    ids: dict[str, str] = field(default_factory=dict)
    tests: list[Test] = field(default_factory=list)

    @property
    def run_id(self) -> str | None:
        return self.ids.get("run_id")

    def passes(self, memory: Shown) -> bool:
        return all(test(memory) for test in self.tests)


def read_filters(conditions: Sequence[Any]) -> Filter:
    found = Filter()
    for name, value in _required({"AND": list(conditions)}, 0) if conditions else ():
        if name in IDS and (one := _single_id(value)) is not None:
            if found.ids.setdefault(name, one) != one:
                raise _refused(f"{name} is given twice, with different values.")
        else:
            found.tests.append(_test(name, value, 0))
    return found


def read_ids(conditions: Sequence[Any]) -> Ids:
    """For a write, whose scope is ids and nothing else."""
    found = read_filters(conditions)
    if found.tests:
        raise _refused("Only one user_id, agent_id and run_id can be given here.")
    return Ids(**found.ids)


def _refused(message: str) -> Invalid:
    return Invalid("filters", message)


def _required(condition: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """The parts that must all hold."""
    if not isinstance(condition, dict) or depth > MAX_DEPTH:
        raise _refused(f"Each condition must be an object, at most {MAX_DEPTH} deep.")
    for name, value in condition.items():
        if name == "AND" or (name == "OR" and len(_parts(name, value)) == 1):
            for part in _parts(name, value):
                yield from _required(part, depth + 1)
        else:
            yield name, value


def _parts(name: str, value: Any) -> list[Any]:
    if not value or not isinstance(value, list | dict):
        raise _refused(f"{name} takes a list of conditions.")
    return value if isinstance(value, list) else [{key: part} for key, part in value.items()]


def _single_id(value: Any) -> str | None:
    match value:
        case {"eq": one} | {"in": [one]} if len(value) == 1:
            value = one
    if value == "":
        raise _refused("An id must not be empty.")
    return str(value) if type(value) in (str, int) and value != "*" else None


def _test(name: str, value: Any, depth: int) -> Test:
    if name in ("OR", "NOT"):
        branches = [
            Filter(tests=[_test(*each, depth + 1) for each in _required(part, depth + 1)])
            for part in _parts(name, value)
        ]
        return lambda memory: any(branch.passes(memory) for branch in branches) == (name == "OR")
    if name == "user_id":
        raise _refused("A call is about one person: give one user_id, outside any OR or NOT.")
    if name == "metadata" and isinstance(value, dict):
        tests = [
            _metadata_test(key, *each) for key, wanted in value.items() for each in _operations(wanted, nested=True)
        ]
    elif name in ("created_at", "updated_at"):
        tests = [_time_test(name, *each) for each in _operations(value)]
    elif name in VALUES or name == "memory_ids":
        tests = [_text_test("id" if name == "memory_ids" else name, *each) for each in _operations(value)]
    else:
        raise _refused(f"A filter on {name!a:.60} is not supported.")
    return Filter(tests=tests).passes


def _operations(value: Any, *, nested: bool = False) -> list[tuple[str, Any]]:
    if value == {}:
        raise _refused("A condition must not be empty.")
    if isinstance(value, dict):
        return list(value.items())
    return [("in" if isinstance(value, list) and not nested else "eq", value)]


def _comparison(name: str, how: str, wanted: Any) -> Callable[[list[Any]], bool]:
    if how == "eq":
        return bool if wanted == "*" else lambda values: wanted in values or (wanted is None and not values)
    if how == "in" and isinstance(wanted, list):
        return lambda values: any(value in wanted for value in values)
    if how in ("ne", "nin"):
        opposite = _comparison(name, "eq" if how == "ne" else "in", wanted)
        return lambda values: not opposite(values)
    if how in ("contains", "icontains") and isinstance(wanted, str):
        fold = str.casefold if how == "icontains" else str
        return lambda values: any(isinstance(value, str) and fold(wanted) in fold(value) for value in values)
    raise _refused(f"{how!a:.60} with such a value is not supported on {name}.")


def _text_test(name: str, how: str, wanted: Any) -> Test:
    holds = _comparison(name, "icontains" if (name, how) == ("keywords", "eq") else how, wanted)
    return lambda memory: holds(VALUES[name](memory))


def _metadata_test(key: str, how: str, wanted: Any) -> Test:
    def values(memory: Shown) -> list[Any]:
        value = (memory["metadata"] or {}).get(key)
        return [] if value is None else [value, *value] if isinstance(value, list) else [value]

    if how in ("gt", "gte", "lt", "lte") and isinstance(wanted, str | int | float):
        alike = str if isinstance(wanted, str) else (int, float)
        return lambda memory: any(isinstance(one, alike) and ORDERS[how](one, wanted) for one in values(memory))
    holds = _comparison("metadata", how, wanted)
    return lambda memory: holds(values(memory))


def _time_test(name: str, how: str, wanted: Any) -> Test:
    if how not in ORDERS:
        raise _refused(f"{how!a:.60} is not supported on {name}.")
    moment = read_time(name, wanted)
    with suppress(TypeError, ValueError):
        day = date.fromisoformat(wanted)  # A date alone stands for the whole day.
        return lambda memory: ORDERS[how](memory[name].astimezone(UTC).date(), day)
    return lambda memory: ORDERS[how](memory[name], moment)
