"""Who has yet to answer, what the model is sent for it, and how the reply is kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.conversations.log import Line
from companions.conversations.models import Companion, Message
from companions.conversations.psychologists import instructions_for
from companions.conversations.scope import SENT_AS_HISTORY
from companions.language.echo import without_context
from companions.language.llm import Trouble
from companions.language.sentences import shorten
from memory_admin.context import build_context
from memory_admin.pages.chat.thread import Thread

HISTORY_LINES = 30
HISTORY_CHARACTERS = 8000
IN_A_GROUP = "This is a group chat with the user and {others}. Speak for yourself only, with no name in front."
# Many chat templates insist that the user speaks first.
OPENING = "(The chat begins.)"


@dataclass(frozen=True)
class Turn:
    companion: Companion
    answers: Message
    messages: list[dict[str, str]]
    started_at: datetime
    off_record: bool


def last_said(thread: Thread) -> Message | None:
    own = thread.lines.filter(role=Message.Role.USER).exclude(kind=Message.Kind.DOCUMENT)
    return own.order_by("-number").first()


def yet_to_answer(thread: Thread, said: Message | None) -> list[Companion]:
    """Those who have not spoken since the person said that."""
    if said is None or said.withheld or thread.retired:
        return []
    spoken = set(thread.lines.filter(number__gt=said.number).values_list("companion_id", flat=True).distinct())
    return [companion for companion in thread.cast if companion.pk not in spoken]


def history(thread: Thread) -> list[Message]:
    """The latest lines that may be sent, oldest first. The last one goes whole, however long."""
    sendable = thread.lines.filter(SENT_AS_HISTORY).exclude(kind=Message.Kind.DOCUMENT)
    lines: list[Message] = []
    room, heard_person = HISTORY_CHARACTERS, False
    for line in sendable.order_by("-at", "-number")[:HISTORY_LINES]:
        line.text = without_context(line.text).strip()
        if heard_person:
            if room < 200:
                break
            line.text = shorten(line.text, room)
        room -= len(line.text)
        heard_person |= line.role == Message.Role.USER
        lines.append(line)
    return [line for line in reversed(lines) if line.text]


def begin_turn(thread: Thread, companion: Companion, said: Message) -> Turn | None:
    """Reads everything afresh, since a deletion may have come while the companion before was writing."""
    started_at = timezone.now()
    if not _still_there(thread, said):
        return None
    thread.person.refresh_from_db()
    others = ", ".join(one.name for one in thread.cast if one != companion)
    system = [
        instructions_for(companion),
        IN_A_GROUP.format(others=others) if others else "",
        build_context(thread.audience(companion), said.text).prompt,
    ]
    messages = [{"role": "system", "content": "\n\n".join(filter(None, system))}]
    messages += _alternating(thread, companion, history(thread))
    return Turn(companion, said, messages, started_at, said.off_record or not thread.person.memory_enabled)


def _alternating(thread: Thread, companion: Companion, lines: Sequence[Message]) -> list[dict[str, str]]:
    messages: list[dict[str, str]] = []
    for line in lines:
        role = "assistant" if line.companion_id == companion.pk else "user"
        name = "User" if line.role == Message.Role.USER else thread.speaker(line) or "Companion"
        text = f"{name}: {line.text}" if role == "user" and len(thread.cast) > 1 else line.text
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += f"\n\n{text}"
        else:
            messages.append({"role": role, "content": text})
    return messages if messages and messages[0]["role"] == "user" else [{"role": "user", "content": OPENING}, *messages]


def end_turn(thread: Thread, turn: Turn, text: str) -> None:
    """A reply to a line that was deleted meanwhile would bring its words back, so it is dropped."""
    text = text.strip().removeprefix(f"{turn.companion.name}:").strip() or text
    reply = Line(Message.Role.COMPANION, text, companion=turn.companion.slug, off_record=turn.off_record)
    with locked(thread.person):
        if thread.lines.filter(pk=turn.answers.pk).exists():
            thread.add(reply, received_at=turn.started_at)


def _still_there(thread: Thread, said: Message) -> bool:
    return thread.lines.filter(SENT_AS_HISTORY, pk=said.pk).exists()


def explain(companion: Companion, trouble: Trouble) -> str:
    causes = {
        "unreachable": _("The model's server could not be reached."),
        "timeout": _("The model took too long."),
        "busy": _("The model is busy."),
        "denied": _("The model's server does not accept this address, model name or key."),
        "unpaid": _("The account with the model's provider is out of credit."),
        "refused": _("The model refused the request, which may be too long for it or against its provider's rules."),
    }
    cause = causes.get(trouble.kind, _("The model failed."))
    return _("%(name)s could not answer. %(cause)s Your message is kept.") % {"name": companion.name, "cause": cause}
