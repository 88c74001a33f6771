"""Writes one request's turns to the tree and their lines to the log, and takes them out. All under the lock."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import Q

from companions.accounts.models import Person
from companions.batches import Among
from companions.conversations.log import MAX_TEXT, Line
from companions.conversations.models import Companion, Message
from memory_admin import erasure
from memory_admin.actions.chats import conversation_for
from memory_admin.actions.messages import receive
from memory_admin.actions.turns.history import digest_of, is_gone, is_off_record, keyed_digest, turns_of
from memory_admin.actions.turns.models import Turn
from memory_admin.actions.turns.request import ChatRequest
from memory_admin.actions.turns.spoken import Spoken
from memory_admin.erasure.lines import discard_lines


def new_id() -> str:
    return uuid.uuid4().hex


def line_for(spoken: Spoken, *, learn: bool = True, off_record: bool = False, withheld: bool = False) -> Line:
    """Words that may be the front end's are kept as a document, which is nobody's and teaches nothing."""
    role = Message.Role.USER if spoken.by_person else Message.Role.COMPANION
    kind = Message.Kind.DOCUMENT if spoken.doubt else Message.Kind.UTTERANCE
    return Line(role, spoken.text[:MAX_TEXT], kind=kind, learn=learn, off_record=off_record, withheld=withheld)


@dataclass(frozen=True)
class Tree:
    person: Person
    companion: Companion
    request: ChatRequest
    started: datetime
    # The key is bound to the companion, and so may change no other companion's turns.
    bound: bool = False

    @property
    def named_chat(self) -> str:
        """`Turn.chat` for the chat that the request names, or blank."""
        return keyed_digest(self.person, "chat", self.request.chat_id) if self.request.chat_id else ""

    def conversation(self, turn: Turn) -> str:
        return conversation_for(self.person, self.request.chat_id or f"chat-{turn.chat[:16]}", self.companion)

    def may_change(self, turn: Turn) -> bool:
        return not self.bound or turn.companion_id == self.companion.pk

    def for_companion_of(self, turn: Turn) -> "Tree | None":
        """To write in that turn's place, which may be in another companion's conversation. None if it may not."""
        companion = Companion.objects.filter(pk=turn.companion_id or 0, retired=False).first()
        return replace(self, companion=companion) if companion and self.may_change(turn) else None

    def may_be_quoting(self) -> bool:
        """In a named chat that has lost no line, deleted words are said again, even in a text that is pasted."""
        return not self.named_chat or any(map(is_gone, turns_of(self.person).filter(chat=self.named_chat)))

    def new_turn(self, spoken: Spoken, *, chat: str, session: str, parent: Turn | None = None) -> Turn:
        return Turn(
            person=self.person,
            companion=self.companion,
            parent=parent,
            by_person=spoken.by_person,
            digest=digest_of(self.person, spoken),
            chat=chat,
            session=session,
        )

    def log(self, lines: Sequence[Line], turns: Sequence[Turn]) -> Turn:
        """Each turn follows the one before it. Gives the last."""
        stored, _ticket = receive(
            self.person,
            conversation=self.conversation(turns[0]),
            cast=[self.companion],
            lines=[replace(line, session=turn.session) for line, turn in zip(lines, turns, strict=True)],
            received_at=self.started,
            fiction=self.request.story,
        )
        for position, (turn, line, message) in enumerate(zip(turns, lines, stored.new, strict=True)):
            if position:
                turn.parent = turns[position - 1]
            turn.line, turn.at, turn.discarded, turn.copied = message, message.at, False, not line.learn
            turn.save()
            vars(turn).update(sendable=not message.withheld, off_record=message.off_record, kind=message.kind)
        return turns[-1]

    def discard(self, turns: Collection[Turn]) -> None:
        """Their lines leave the log, with the memories that rested on them alone. What is gone stays as it is."""
        standing = [turn for turn in turns if not turn.discarded and not is_gone(turn)]
        if not standing:
            return
        Turn.objects.filter(Among("pk", [turn.pk for turn in standing])).update(discarded=True, was_off_record=False)
        if off_record := [turn.pk for turn in standing if is_off_record(turn)]:
            Turn.objects.filter(Among("pk", off_record)).update(was_off_record=True)
        lines = Message.objects.filter(Among("pk", [turn.line_id for turn in standing]))
        if any(turn.by_person for turn in standing):
            erasure.unlearn_lines(self.person, lines)
        discard_lines(self.person, lines)

    def unused_replies(self, asked: Turn) -> list[Turn]:
        """This companion's replies to it that no chat goes on from, and that no stored response points at."""
        replies = turns_of(self.person).filter(parent=asked, by_person=False, companion=self.companion, discarded=False)
        unused = replies.exclude(children__discarded=False)
        stored = self.person.stored_responses.filter(turn__parent=asked).values("turn")
        return [reply for reply in unused.exclude(pk__in=stored) if not is_gone(reply)]

    def turns_after(self, asked: Turn, chat: str) -> list[Turn]:
        """The person's turns that came next after this one in that chat, with or without a reply between."""
        replies = asked.children.filter(by_person=False).values_list("pk", flat=True)
        following = turns_of(self.person).filter(by_person=True, chat=chat, parent__in=[asked.pk, *replies])
        return list(following.order_by("pk"))

    def openings(self, chat: str) -> list[Turn]:
        """The person's turns that began that chat, with or without a greeting before them."""
        after_greeting = Q(parent__by_person=False, parent__parent=None)
        turns = turns_of(self.person).filter(Q(parent=None) | after_greeting, chat=chat, by_person=True)
        return list(turns.order_by("pk"))

    def branch_from(self, starts: Sequence[Turn]) -> list[Turn]:
        """These turns and all that follows from them in their chat."""
        children = defaultdict(list)
        for turn in turns_of(self.person).filter(chat=starts[0].chat, at__gte=min(start.at for start in starts)):
            children[turn.parent_id].append(turn)
        branch = list(starts)
        for turn in branch:
            branch += children.pop(turn.pk, [])
        return branch
