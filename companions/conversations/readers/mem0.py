"""mem0's memories: facts, not messages, and possibly about several people."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from .archive import Source
from .dates import Clock
from .items import Fact, Item, Options, Pause, Skipped, object_of, stable_id, text_of
from .json_cursor import OVERSIZED
from .problems import Unreadable
from .records import Record, records
from .speakers import which_user
from .words import fold

_MAX_NAMES = 100_000


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    actors: dict[str, set[str]] = {}
    try:
        for record in records(source):
            if isinstance(record, Record) and _is_human(record.fields) and len(actors) < _MAX_NAMES:
                names = actors.setdefault(_field(record.fields, "user_id"), set())
                if len(names) < _MAX_NAMES:
                    names.add(fold(_field(record.fields, "actor_id")))
            yield Pause()
    except Unreadable:
        # The reading below stops at the same place, having given what came before it.
        if not actors:
            raise
    user = _chosen_user(sorted(actors.keys() - {""}), options)
    own_actors = _own_actors(user, actors.get(user, set()), options)
    for record in records(source):
        yield _fact(record, user, own_actors, options, clock) if isinstance(record, Record) else record


def _field(fields: dict[str, Any], name: str) -> str:
    return (text_of(fields.get(name)) or text_of(object_of(fields.get("metadata")).get(name))).strip()[:200]


def _is_human(fields: dict[str, Any]) -> bool:
    return not {_field(fields, "role").lower(), _field(fields, "attributed_to").lower()} & {"assistant", "system"}


def _chosen_user(users: list[str], options: Options) -> str:
    for wanted in [options.file_user] if options.file_user else options.own_names:
        if wanted in users:
            return wanted
        if len(alike := [user for user in users if fold(user) == fold(wanted)]) == 1:
            return alike[0]
    if not users or (len(users) == 1 and not options.file_user):
        return users[0] if users else ""
    raise which_user(users)


def _own_actors(user: str, actors: set[str], options: Options) -> set[str]:
    """Who, of those who spoke under the user's id, is the user: "john" under "john_001", but not "maria"."""
    if options.speaker:
        return {"", fold(options.speaker)}
    if len(actors) == 1:
        return {"", *actors}
    return {"", "user", fold(user), re.split(r"[\W_\d]", fold(user))[0], *map(fold, options.own_names)}


def _fact(record: Record, user: str, own_actors: set[str], options: Options, clock: Clock) -> Fact | Skipped:
    fields = record.fields
    text = text_of(fields.get("memory")).strip()
    if not text:
        return Skipped("too_long" if fields.get("memory") is OVERSIZED else "empty")
    if not _is_human(fields):
        return Skipped("assistant")
    if _field(fields, "user_id") != user or fold(_field(fields, "actor_id")) not in own_actors:
        return Skipped("other_person")
    if expires := clock.parse(fields.get("expiration_date"), record.line):
        whole_day = not expires.tzinfo and not (expires.hour or expires.minute)
        if (clock.absolute(expires + timedelta(days=whole_day)) or options.now) <= options.now:
            return Skipped("expired")
    at = clock.read(fields.get("updated_at"), record.line) or clock.read(fields.get("created_at"), record.line)
    return Fact(id=stable_id("mem0", text_of(fields.get("id")), text), text=text, at=at)
