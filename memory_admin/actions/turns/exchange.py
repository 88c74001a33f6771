"""One call to the proxy, on the database's side: from the client's request to the LLM's, and then the reply."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.accounts.validation import check_text
from companions.conversations.cast import open_companions, organization_companions
from companions.conversations.log import MAX_TEXT
from companions.conversations.models import Companion
from companions.conversations.psychologists import instructions_for
from companions.errors import Invalid, NotFound
from companions.language.characters import UNSTORABLE
from companions.language.echo import without_context
from memory_admin.actions.access import Caller
from memory_admin.actions.chats import MAX_CHAT_ID
from memory_admin.actions.turns import jobs
from memory_admin.actions.turns.history import is_gone, read_history, unsendable
from memory_admin.actions.turns.messages import (
    INSTRUCTING,
    ChatMessage,
    spoken_in,
    with_system,
    without_our_block,
    without_turns,
)
from memory_admin.actions.turns.models import Turn
from memory_admin.actions.turns.recording import Recorder
from memory_admin.context import audience_for, build_context

MAX_MESSAGES = 10_000
USER_HEADER = "X-OpenWebUI-User-Id"
CHAT_HEADERS = ("X-OpenWebUI-Chat-Id", "X-Conversation-Id")


@dataclass(frozen=True)
class Exchange:
    model: str
    # For the LLM, but for its model's name.
    body: dict[str, Any]
    recorder: Recorder | None = None
    asked: Turn | None = None
    # The request already holds part of the reply, or tool traffic.
    continues: bool = False

    def log_reply(self, text: str) -> None:
        text = UNSTORABLE.sub("\ufffd", without_context(text))
        if self.recorder and self.asked and text.strip():
            # The person or the companion may have been deleted or retired meanwhile.
            with suppress(NotFound, Invalid), locked(self.recorder.person):
                if Companion.objects.filter(pk=self.recorder.companion.pk).exists():
                    self.recorder.record_reply(self.asked, text, continues=self.continues)


def models_for(caller: Caller, headers: Mapping[str, str]) -> list[Companion]:
    person = caller.key.person
    if person is None and headers.get(USER_HEADER):
        with suppress(NotFound):
            person = caller.person(headers[USER_HEADER])
    if person is None:
        return list(organization_companions(caller.organization_id()).filter(retired=False).order_by("slug"))
    return [one for one in open_companions(person) if caller.bound in ("", one.slug)]


def prepare(caller: Caller, headers: Mapping[str, str], body: dict[str, Any]) -> Exchange:
    """Logs the person's turn, so it is kept whatever the LLM then does."""
    started, model = timezone.now(), body.get("model")
    if not isinstance(model, str):
        raise Invalid("model", _("Name a companion, as listed at /v1/models."))
    messages = without_our_block(_checked(body.get("messages")))
    _check_sendable(body)
    user_id = _user_id(caller, headers, body)
    # `user` names the person to us, and is nothing that the LLM's operator needs.
    forwarded = {name: value for name, value in body.items() if name != "user"}

    if jobs.is_job(headers, body, messages):
        with suppress(NotFound):
            messages = jobs.without_gone_lines(caller.person(user_id), messages) if user_id else messages
        return Exchange(model, forwarded | {"messages": messages})
    if not user_id:
        raise Invalid("user", _("With an organization key, name the person in `user` or in X-OpenWebUI-User-Id."))

    chat_id = next((headers[name] for name in CHAT_HEADERS if headers.get(name)), "")
    check_text("chat id", chat_id, limit=MAX_CHAT_ID, required=False)
    spoken = spoken_in(messages)
    last = max((n for n, one in enumerate(spoken) if one.by_person), default=None)
    exchange, dropped, text, conversation = Exchange(model, forwarded), set[int](), "", None
    hidden: set[int] = set()
    with transaction.atomic():
        person = caller.person(user_id, create=True)
        companion = _companion(caller, person, model)
        with locked(person):
            if last is not None:
                said, recorder = spoken[last], Recorder(person, companion, chat_id, started)
                check_text(f"messages.{said.place}.content", said.text, limit=MAX_TEXT)
                answered = any(message["role"] not in INSTRUCTING for message in messages[said.place + 1 :])
                placed = recorder.record_turn(spoken[:last], said, answered=answered)
                exchange = Exchange(model, forwarded, recorder, placed.turn, answered)
                dropped, conversation = placed.unsendable, recorder.conversation(placed.turn)
                text = "" if is_gone(placed.turn) else said.text
                if placed.resent and not answered:
                    hidden = {reply.line_id for reply in recorder.unused_replies(placed.turn) if reply.line_id}
            if last != len(spoken) - 1 and spoken:
                whole = unsendable(person, read_history(person, spoken, companion, ""))
                dropped |= {place for place in whole if last is None or place > spoken[last].place}

    audience = audience_for(person, companion, conversation=conversation)
    # The reply that is being replaced stays in the log until there is another, and must not shape it.
    audience = replace(audience, scope=replace(audience.scope, hidden=audience.scope.hidden | hidden))
    system = [*_instructions(companion, messages), build_context(audience, text).prompt]
    messages = with_system(without_turns(messages, dropped), "\n\n".join(system))
    return replace(exchange, body=forwarded | {"messages": messages})


def _checked(messages: Any) -> list[ChatMessage]:
    if not isinstance(messages, list) or not 1 <= len(messages) <= MAX_MESSAGES:
        raise Invalid("messages", _("Send a list of 1 to %(most)s messages.") % {"most": MAX_MESSAGES})
    for place, message in enumerate(messages):
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise Invalid(f"messages.{place}", _("A message is an object with a role."))
        if not isinstance(message.get("content"), str | list | None):
            raise Invalid(f"messages.{place}.content", _("Send a text or a list of parts."))
    for one in spoken_in(messages):
        check_text(f"messages.{one.place}.content", one.text, limit=len(one.text))
    return messages


def _check_sendable(body: dict[str, Any]) -> None:
    """1e999 and a lone surrogate can be read as JSON, but not written again for the LLM."""
    try:
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise Invalid("body", _("This is not plain JSON.")) from None


def _user_id(caller: Caller, headers: Mapping[str, str], body: dict[str, Any]) -> str:
    """A personal key names its person, whatever id the front end has for them."""
    if caller.key.person:
        return "me"
    user = body.get("user")
    # Open WebUI sends an object here to what it takes for one of its pipelines.
    user = headers.get(USER_HEADER) or (user.get("id") if isinstance(user, dict) else user)
    return user if isinstance(user, str) else ""


def _companion(caller: Caller, person: Person, model: str) -> Companion:
    with suppress(NotFound):
        if not (companion := caller.companion(person, model)).retired:
            return companion
    raise UnknownModel


def _instructions(companion: Companion, messages: Sequence[ChatMessage]) -> list[str]:
    """A front end's own character is not given a second name. A persona, and the duty of care, always apply."""
    has_its_own = any(message["role"] in INSTRUCTING for message in messages)
    return [] if has_its_own and not (companion.persona or companion.is_psychologist) else [instructions_for(companion)]


class UnknownModel(NotFound):
    field = "model"

    def __init__(self) -> None:
        super().__init__(_("There is no such companion. /v1/models lists them."))
