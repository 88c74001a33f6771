"""For clients that name the response they go on from. The history is read from the log, so deletions hold in it."""

import json
from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.errors import Invalid, NotFound
from memory_admin.actions.turns.history import is_gone, turns_of
from memory_admin.actions.turns.messages import INSTRUCTING, ChatMessage
from memory_admin.actions.turns.models import StoredResponse, Turn
from memory_admin.actions.turns.tree import Tree
from memory_admin.work.upkeep import RESPONSE_LIFE

MOST_TURNS = 1000


class UnknownResponse(NotFound):
    field = "previous_response_id"

    def __init__(self) -> None:
        super().__init__(_("There is no such response. It was not stored, has expired, or is someone else's."))


def find_response(tree: Tree) -> StoredResponse:
    """With its `turn` read as `turns_of` reads it."""
    person = tree.person
    stored = person.stored_responses.filter(uid=tree.request.follows, at__gte=timezone.now() - RESPONSE_LIFE).first()
    if stored is None or (tree.bound and stored.companion_id != tree.companion.pk):
        raise UnknownResponse
    if stored.companion_id != tree.companion.pk:
        # Its lines would otherwise reach a companion that may not be told them, with no client having sent them.
        raise Invalid("model", _("That response is another companion's. Send its history as the input."))
    stored.turn = turns_of(person).filter(pk=stored.turn_id or 0).first()
    if stored.turn and stored.turn.discarded:
        raise Invalid(UnknownResponse.field, _("An edit has replaced that response. Send its history as the input."))
    return stored


def history_until(tree: Tree, last: Turn) -> tuple[list[ChatMessage], set[int]]:
    """The chat up to that turn, and the places in it that may not be sent."""
    in_chat = turns_of(tree.person).filter(chat=last.chat, at__lte=last.at).annotate(text=F("line__text"))
    turns = {turn.pk: turn for turn in in_chat.order_by("-at")[: 2 * MOST_TURNS]}
    chain: list[Any] = []
    turn = turns.get(last.pk)
    while turn and len(chain) < MOST_TURNS:
        chain.append(turn)
        turn = turns.get(turn.parent_id or 0)
    chain.reverse()
    # A chat may have begun with another companion. Of its turns, this one has had only those that it answered.
    own = {turn.pk for turn in chain if turn.companion_id == tree.companion.pk}
    heard = {last.pk, *own, *(turn.parent_id for turn in chain if turn.pk in own and not turn.by_person)}
    gone = {place for place, turn in enumerate(chain) if is_gone(turn) or turn.discarded or turn.pk not in heard}
    messages = [
        {"role": "user" if turn.by_person else "assistant", "content": "" if place in gone else turn.text}
        for place, turn in enumerate(chain)
    ]
    return messages, gone


def store_response(
    tree: Tree, asked: Turn | None, reply: Turn | None, carried: Sequence[ChatMessage], calling: ChatMessage | None
) -> None:
    """`carried` is what the request had besides the log's lines, and `calling` the reply if it calls tools."""
    responses, sendable = tree.person.stored_responses, turns_of(tree.person).filter(Q(sendable=True))
    line = sendable.filter(pk=asked.pk).values_list("line", flat=True).first() if asked else None
    if calling and asked and line is None:
        return
    if line and not calling:
        responses.filter(calls_for=line).delete()
    responses.create(
        uid=tree.request.store_as,
        companion=tree.companion,
        turn=asked if calling else reply or asked,
        chat_id=tree.request.chat_id,
        messages=json.dumps([*carried, calling] if calling else [one for one in carried if one["role"] in INSTRUCTING]),
        calls_for_id=line if calling else None,
    )
