"""One turn, on the database's side: from the client's request to the LLM's, and then the reply."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.caching import drop_cached
from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.accounts.validation import check_text
from companions.conversations.log import MAX_TEXT
from companions.conversations.models import Companion
from companions.conversations.psychologists import instructions_for
from companions.conversations.removed_words import removed_words_of
from companions.errors import Invalid, NotFound
from companions.language.characters import UNSTORABLE
from companions.language.echo import without_context
from memory_admin.actions.access import Caller
from memory_admin.actions.turns import jobs
from memory_admin.actions.turns.doubts import note_doubt
from memory_admin.actions.turns.edits import apply_earlier_edits
from memory_admin.actions.turns.history import is_gone, read_history
from memory_admin.actions.turns.messages import (
    INSTRUCTING,
    ChatMessage,
    answer_in,
    with_system,
    without_our_block,
    without_turns,
)
from memory_admin.actions.turns.models import Doubt, Turn
from memory_admin.actions.turns.reading import Chat, read_chat
from memory_admin.actions.turns.recording import Placed, Recorder, record_reply
from memory_admin.actions.turns.request import ChatRequest
from memory_admin.actions.turns.screening import Screen
from memory_admin.actions.turns.spoken import Spoken
from memory_admin.actions.turns.stored_responses import find_response, history_until, store_response
from memory_admin.actions.turns.tree import Tree
from memory_admin.context import audience_for, build_context


class UnknownModel(NotFound):
    field = "model"

    def __init__(self) -> None:
        super().__init__(_("There is no such companion. /v1/models lists them."))


@dataclass(frozen=True)
class Exchange:
    # For the LLM, but for its model's name.
    body: dict[str, Any]
    # None for a front end's job.
    tree: Tree | None = None
    asked: Turn | None = None
    # The request already holds part of the reply, or tool traffic.
    continues: bool = False
    # What a stored response has to keep of the request.
    carried: Sequence[ChatMessage] = field(default=(), repr=False)

    def log_reply(self, text: str, tool_calls: Sequence[dict[str, Any]] = ()) -> None:
        tree, text = self.tree, UNSTORABLE.sub("\ufffd", answer_in(without_context(text)))
        asked = self.asked if text.strip() else None
        if tree is None or not (asked or tree.request.store_as):
            return
        # The person or the companion may have been deleted or retired meanwhile.
        with suppress(NotFound, Invalid), locked(tree.person):
            if Companion.objects.filter(pk=tree.companion.pk).exists():
                reply = record_reply(tree, asked, text, continues=self.continues) if asked else None
                if tree.request.store_as:
                    calling = {"role": "assistant", "content": None, "tool_calls": tool_calls} if tool_calls else None
                    store_response(tree, self.asked, reply, self.carried, calling)


def begin_exchange(caller: Caller, request: ChatRequest) -> Exchange:
    """Logs the person's turn, so it is kept whatever the LLM then does."""
    started, messages = timezone.now(), without_our_block(request.messages)
    if request.job or (messages and not request.follows and jobs.is_job(messages)):
        known = None
        with suppress(NotFound):
            known = caller.person(request.user_id) if request.user_id else None
        return Exchange(jobs.job_for_llm(known, request, messages))
    if not request.user_id:
        raise Invalid("user", _("With an organization key, name the person in `user` or in X-OpenWebUI-User-Id."))

    with transaction.atomic():
        person = caller.person(request.user_id, create=True)
        tree = Tree(person, _companion(caller, person, request.model), request, started, bool(caller.bound))
        with locked(person), _uncached_on_failure(person):
            after = None
            if request.follows:
                stored = find_response(tree)
                tree = replace(tree, request=replace(request, chat_id=stored.chat_id))
                messages, after = [*json.loads(stored.messages), *messages], stored.turn
            chat = read_chat(tree, messages, after=after)
            if quotes_the_chat := jobs.is_built_around_a_line(tree, chat):
                note_doubt(person, Doubt.Cause.QUOTED)
            else:
                if not after and apply_earlier_edits(tree, chat.history):
                    chat = read_chat(tree, messages)
                answered = _is_answered(chat, messages)
                placed = _record(tree, chat, after, answered=answered)
    if quotes_the_chat:
        return Exchange(jobs.job_for_llm(person, request, messages))

    screen, gone = _screen_for(tree, chat, placed)
    messages, dropped = screen.messages(messages, gone)
    carried = _not_in_the_log(messages, chat)
    if after:
        messages, dropped = _with_stored_history(tree, after, messages, dropped)
    context = _context(tree, placed, regenerating=placed.resent and not answered)
    system = filter(None, [screen.value(request.instructions), *_instructions(tree, messages), context])
    messages = with_system(without_turns(messages, dropped), "\n\n".join(system))
    body = screen.options(request.options) | {"messages": messages}
    return Exchange(body, tree, placed.turn, answered, carried)


@contextmanager
def _uncached_on_failure(person: Person) -> Iterator[None]:
    """What was cached under counters that are rolled back would pass for fresh when they next reach those values."""
    try:
        yield
    except Exception:
        drop_cached(person.pk)
        raise


def _companion(caller: Caller, person: Person, model: str) -> Companion:
    with suppress(NotFound):
        if not (companion := caller.companion(person, model)).retired:
            return companion
    raise UnknownModel


def _is_answered(chat: Chat, messages: Sequence[ChatMessage]) -> bool:
    later = messages[chat.said.place + 1 :] if chat.said else messages
    return bool(chat.replies) or any(message["role"] not in INSTRUCTING for message in later)


def _record(tree: Tree, chat: Chat, after: Turn | None, *, answered: bool) -> Placed:
    if chat.said is None:
        # With a stored response, the request may hold only what its tools gave.
        if after is None or not after.by_person:
            return Placed(after.parent if after else None, "")
        return Placed(after, after.line.text if after.line and not is_gone(after) else "")
    check_text(f"{tree.request.field}.{chat.said.place}.content", chat.said.text, limit=MAX_TEXT)
    if chat.said.doubt:
        note_doubt(tree.person, chat.said.doubt)
    return Recorder(tree, chat.history, answered, chat.joins_notes).record(chat.said)


def _screen_for(tree: Tree, chat: Chat, placed: Placed) -> tuple[Screen, list[Spoken]]:
    """The screen, and the turns that are known to be gone."""
    gone, standing = chat.history.gone_turns, [*chat.history.standing_texts, placed.text]
    if chat.said and not placed.text:
        gone.append(chat.said)
    if chat.said and chat.replies:
        last = read_history(tree.person, [chat.said, *chat.replies], tree.companion, tree.named_chat)
        gone += [one for one in last.gone_turns if not one.by_person]
        standing += [text for text in last.standing_texts if text != chat.said.text]
    return Screen(removed_words_of(tree.person), standing), gone


def _not_in_the_log(messages: Sequence[ChatMessage], chat: Chat) -> list[ChatMessage]:
    """The system messages, and the tool traffic since the person last spoke."""
    since = chat.said.place if chat.said else -1
    lasting = (message for message in messages if message["role"] in INSTRUCTING)
    return [*lasting, *(message for message in messages[since + 1 :] if message["role"] not in INSTRUCTING)]


def _with_stored_history(
    tree: Tree, last: Turn, messages: Sequence[ChatMessage], dropped: set[int]
) -> tuple[list[ChatMessage], set[int]]:
    """It goes after the opening system messages."""
    earlier, gone = history_until(tree, last)
    start = next((n for n, message in enumerate(messages) if message["role"] not in INSTRUCTING), len(messages))
    places = {start + place for place in gone} | {place + len(earlier) for place in dropped}
    return [*messages[:start], *earlier, *messages[start:]], places


def _instructions(tree: Tree, messages: Sequence[ChatMessage]) -> list[str]:
    """A front end's own character is not given a second name. A persona, and the duty of care, always apply."""
    companion, given = tree.companion, tree.request.instructions
    has_its_own = given or any(message["role"] in INSTRUCTING for message in messages)
    return [] if has_its_own and not (companion.persona or companion.is_psychologist) else [instructions_for(companion)]


def _context(tree: Tree, placed: Placed, *, regenerating: bool) -> str:
    conversation = tree.conversation(placed.turn) if placed.turn else None
    audience = audience_for(tree.person, tree.companion, conversation=conversation)
    if regenerating and placed.turn:
        # The reply that is being replaced stays in the log until there is another, and must not shape it.
        hidden = {reply.line_id for reply in tree.unused_replies(placed.turn) if reply.line_id}
        audience = replace(audience, scope=replace(audience.scope, hidden=audience.scope.hidden | hidden))
    return build_context(audience, placed.text).prompt
