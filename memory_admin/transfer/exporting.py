"""Everything held about a person, as one JSON document that is never whole in memory."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from companions.accounts.models import Person
from companions.associations.declarations import export_declared
from companions.conversations.models import Companion, Message
from companions.conversations.readers import own
from companions.memories.models import ChatRequest, Memory, Observation
from memory_admin.transfer.report import report_of

PAGE_ROWS = 200
CHUNK_CHARACTERS = 1 << 16

Row = dict[str, Any]


def export_chunks(person: Person) -> Iterator[bytes]:
    held, size = [], 0
    for piece in _pieces(Person.objects.select_related("organization").get(pk=person.pk)):
        held.append(piece)
        size += len(piece)
        if size > CHUNK_CHARACTERS:
            yield "".join(held).encode()
            held, size = [], 0
    yield "".join(held).encode()


def _pieces(person: Person) -> Iterator[str]:
    head = {"format": own.FORMAT, "version": own.VERSION, "exported_at": timezone.now(), "person": _settings(person)}
    yield _json(head).removesuffix("}")
    for name, rows in _Export(person).sections().items():
        yield f',\n"{name}": ['
        for number, row in enumerate(rows):
            yield (",\n" if number else "\n") + _json(row)
        yield "\n]"
    yield "}\n"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_as_text)


def _as_text(value: datetime | UUID) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _settings(person: Person) -> Row:
    names = "user_id login name email role memory_enabled timezone language created_at last_login"
    return {"organization": person.organization.slug, **{name: getattr(person, name) for name in names.split()}}


def _pages(rows: QuerySet, *fields: str, by: str = "pk", **renamed: str) -> Iterator[list[Row]]:
    """A query a page, so that no transaction or cursor stays open while a slow client downloads."""
    columns = {**renamed, **{field: field for field in fields}}
    last = -1
    while page := list(rows.filter(**{f"{by}__gt": last}).order_by(by).values_list(by, *columns.values())[:PAGE_ROWS]):
        last = page[-1][0]
        yield [dict(zip(columns, row[1:], strict=True)) for row in page]


def _rows(rows: QuerySet, *fields: str, by: str = "pk", **renamed: str) -> Iterator[Row]:
    for page in _pages(rows, *fields, by=by, **renamed):
        yield from page


class _Export:
    def __init__(self, person: Person) -> None:
        self._person = person
        self._handles: dict[int | None, str] = {}

    def sections(self) -> dict[str, Iterator[Any]]:
        """In the order that a restore reads them."""
        person = self._person
        return {
            "companions": self._companions(),
            "conversations": self._conversations(),
            "sessions": _rows(
                person.sessions.all(),
                "client_id",
                "started_at",
                "ended_at",
                "fiction",
                id="uid",
                conversation=_CONVERSATION,
            ),
            "messages": self._messages(),
            "topics": _rows(
                person.topics.all(), "phrase", "at", "off_record", "pinned", "done", message="message__client_id"
            ),
            "summaries": self._summaries(),
            "memories": self._memories(),
            "requests": self._requests(),
            "deletion_secrets": iter(person.deletion_secrets.split()),
            "deleted_ids": (row["digest"] for row in _rows(person.deleted_ids.all(), "digest")),
            "declarations": self._declarations(),
            "facts": self._facts(),
            "profiles": _rows(person.profiles.all(), "version", "prose", "created_at", facts="fact_ids"),
            "trace": _rows(person.trace.all(), "event", "fact", "details", "at"),
            "keys": _rows(
                person.keys.all(), "name", "created_at", "last_used_at", "revoked_at", companion="companion_slug"
            ),
            "access_log": _rows(
                person.access_log.exclude(actor=person), "at", "action", "actor_kind", "details", actor="actor__user_id"
            ),
            "imports": map(report_of, person.imports.order_by("pk")),
        }

    def _companions(self) -> Iterator[Row]:
        person = self._person
        met = (
            Q(pk__in=person.conversations.values("cast"))
            | Q(pk__in=person.observations.values("companion"))
            | Q(pk__in=person.declarations.values("companion"))
        )
        for companion in Companion.objects.filter(Q(owner=person) | met).order_by(
            F("owner").asc(nulls_last=True), "pk"
        ):
            # The organization can add a companion with the slug of one of the person's own.
            shadowed = companion.slug in self._handles.values()
            self._handles[companion.pk] = handle = f"organization/{companion.slug}" if shadowed else companion.slug
            yield {
                "id": handle,
                **{name: getattr(companion, name) for name in _COMPANION_FIELDS},
                "own": companion.owner_id is not None,
            }

    def _cast(self, cast_key: str) -> list[str]:
        return [self._handles[pk] for pk in map(int, filter(None, cast_key.split(","))) if pk in self._handles]

    def _conversations(self) -> Iterator[Row]:
        rows = self._person.conversations.all()
        for row in _rows(rows, "title", "fiction", "created_at", "last_at", id="client_id", companions="cast_key"):
            yield row | {"companions": self._cast(row["companions"])}

    def _messages(self) -> Iterator[Row]:
        # Lines that arrive meanwhile may be in conversations that were not listed above.
        lines = Message.objects.filter(person=self._person, number__lte=self._person.last_number)
        for row in _rows(
            lines,
            *("number", "role", "kind", "companion", "speaker", "text", "metadata", "at", "received_at"),
            *("imported", "off_record", "withheld", "fiction", "to_learn", "tells_a_change"),
            by="number",
            id="client_id",
            conversation=_CONVERSATION,
            session="session__uid",
            session_name="session__client_id",
            session_fiction="session__fiction",
        ):
            yield row | {"companion": self._handles.get(row["companion"])}

    def _summaries(self) -> Iterator[Row]:
        for row in _rows(self._person.summaries.all(), "picks", "prose", conversation=_CONVERSATION):
            yield row | {"picks": [pick["text"] for pick in row["picks"]]}

    def _memories(self) -> Iterator[Row]:
        links = {"replaced_by": "replaced_by__uid", "ended_by": "ended_by__client_id"}
        for page in _pages(self._person.memories.all(), *_MEMORY_FIELDS, id="uid", **links):
            rows: dict[int, Row] = {row.pop("pk"): row | {"coexists_with": [], "observations": []} for row in page}
            pairs = Memory.coexists_with.through.objects.filter(from_memory__in=rows)
            for pk, other in pairs.values_list("from_memory", "to_memory__uid"):
                rows[pk]["coexists_with"].append(other)
            for heard in _rows(
                Observation.objects.filter(memory__in=rows),
                *("memory", "companion", "session", "message_number", "text", "origin", "said_at", "superseded"),
                "imported_at",
                id="pk",
                cast="cast_key",
                message="message__client_id",
            ):
                heard |= {"companion": self._handles.get(heard["companion"]), "cast": self._cast(heard["cast"])}
                rows[heard.pop("memory")]["observations"].append(heard)
            yield from rows.values()

    def _requests(self) -> Iterator[Row]:
        for page in _pages(self._person.chat_requests.all(), "pk", "kind", "withdrawn", message="message__client_id"):
            rows: dict[int, Row] = {row.pop("pk"): row | {"memories": []} for row in page}
            pairs = ChatRequest.memories.through.objects.filter(chatrequest__in=rows)
            for pk, memory in pairs.order_by("pk").values_list("chatrequest", "memory__uid"):
                rows[pk]["memories"].append(memory)
            yield from rows.values()

    def _declarations(self) -> Iterator[Row]:
        yield from export_declared(self._person)

    def _facts(self) -> Iterator[Row]:
        for row in _rows(
            self._person.facts.all(),
            *("category", "status", "reason", "confidence", "evidence", "sessions"),
            *("first_confirmed", "last_confirmed", "promoted_at", "invalidated_at"),
            id="pk",
            memory="memory__uid",
            text="memory__text",
        ):
            yield row | {"evidence": [self._counted(one) for one in row["evidence"]]}

    def _counted(self, evidence: Row) -> Row:
        return evidence | {"companion": self._handles.get(evidence["companion"]), "cast": self._cast(evidence["cast"])}


_CONVERSATION = "conversation__client_id"
_COMPANION_FIELDS = ("slug", "name", "kind", "persona", "retired", "confidential", "fiction")
_MEMORY_FIELDS = """pk text category status reason private note frame metadata said_at contradicted_at confirmed_at
    starts_at ends_at expires_at opened_at created_at""".split()  # noqa: SIM905
