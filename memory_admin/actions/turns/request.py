"""What a door has read from a client's request."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from django.utils.translation import gettext as _

from companions.accounts.validation import check_text
from companions.errors import Invalid
from companions.language.llm.content import text_of
from memory_admin.actions.chats import MAX_CHAT_ID
from memory_admin.actions.turns.messages import ChatMessage

MAX_MESSAGES = 10_000
FrontEnd = Literal["open-webui", "sillytavern", ""]


@dataclass(frozen=True)
class ChatRequest:
    model: str
    user_id: str
    messages: list[ChatMessage]
    # The other fields for the LLM.
    options: dict[str, Any]
    # The client's id for the chat, if it gives one.
    chat_id: str = ""
    front_end: FrontEnd = ""
    # Whether this is a job of the client's own, such as a title. None if it does not say.
    job: bool | None = None
    story: bool = False
    # The stored response that the messages follow, and the id to store this one under.
    follows: str = ""
    store_as: str = ""
    # A system prompt for this request alone, which a stored response does not carry on.
    instructions: str = ""
    # The client's name for the messages, for errors.
    field: str = "messages"

    def __post_init__(self) -> None:
        if not isinstance(self.model, str):
            raise Invalid("model", _("Name a companion, as listed at /v1/models."))
        check_text("chat id", self.chat_id, limit=MAX_CHAT_ID, required=False)
        if not isinstance(self.messages, list) or not 1 <= len(self.messages) <= MAX_MESSAGES:
            raise Invalid(self.field, _("Send a list of 1 to %(most)s messages.") % {"most": MAX_MESSAGES})
        for place, message in enumerate(self.messages):
            _check_message(f"{self.field}.{place}", message)
        try:
            # 1e999 and a lone surrogate can be read as JSON, but not written again for the LLM.
            json.dumps([self.messages, self.options, self.instructions], ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            raise Invalid("body", _("This is not plain JSON.")) from None


def _check_message(field: str, message: Any) -> None:
    if not isinstance(message, dict) or not isinstance(message.get("role"), str):
        raise Invalid(field, _("A message is an object with a role."))
    if not isinstance(message.get("content"), str | list | None):
        raise Invalid(f"{field}.content", _("Send a text or a list of parts."))
    if message["role"] in ("user", "assistant") and (text := text_of(message.get("content"))).strip():
        check_text(f"{field}.content", text, limit=len(text))
