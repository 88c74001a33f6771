"""Logs each turn once, however often and to whichever model its history is sent. All of it runs under the lock."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from companions.accounts.models import Person
from companions.conversations.log import MAX_LINES, MAX_TEXT, Line
from companions.conversations.models import Companion, Message
from companions.conversations.sessions import GAP
from companions.memories.notebook import notebook_of
from memory_admin import erasure
from memory_admin.actions.chats import conversation_for
from memory_admin.actions.messages import receive
from memory_admin.actions.turns.history import (
    History,
    fingerprint,
    is_gone,
    is_off_record,
    read_history,
    turns_of,
    unsendable,
    words_of,
)
from memory_admin.actions.turns.messages import Spoken
from memory_admin.actions.turns.models import Turn


def _new_id() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Placed:
    """Where the person's turn is in the log."""

    turn: Turn
    unsendable: set[int]
    resent: bool


@dataclass(frozen=True)
class Recorder:
    person: Person
    companion: Companion
    # The front end's id for the chat, if it gives one.
    chat_id: str
    started: datetime

    @property
    def _chat(self) -> str:
        return fingerprint(self.person, "chat", self.chat_id) if self.chat_id else ""

    def conversation(self, turn: Turn) -> str:
        return conversation_for(self.person, self.chat_id or f"chat-{turn.chat[:16]}", self.companion)

    def record_turn(self, earlier: Sequence[Spoken], said: Spoken, *, answered: bool) -> Placed:
        """`said` is the person's last message. It is `answered` if replies or tool traffic follow it."""
        history = read_history(self.person, earlier, self.companion, self._chat)
        dropped = unsendable(self.person, history)
        # Many chats open with the same greeting, so that places none of them.
        placing = [n for n, turn in history.matched.items() if turn.by_person or turn.parent_id]
        if placing:
            turn, resent = self._go_on(history, max(placing), said, dropped)
        else:
            turn, resent = self._open(history, said, dropped, answered=answered)
        # With no chat id, a first message that is sent again cannot be told from one that is typed again.
        if resent and is_gone(turn) and (answered or self.chat_id or any(one.by_person for one in earlier)):
            dropped.add(said.place)
        return Placed(turn, dropped, resent)

    def record_reply(self, asked: Turn, text: str, *, continues: bool) -> None:
        """Unless it `continues` a reply, as after a tool call, it competes with those to other tries at the turn.

        The last request wins, whichever is answered first: a client that retries has given up on the one before.
        """
        asked = turns_of(self.person).get(pk=asked.pk)
        reply = Spoken(0, False, text[:MAX_TEXT])
        turn = self._turn(reply, parent=asked, chat=asked.chat, session=asked.session)
        standing = asked.children.filter(by_person=False, companion=self.companion, discarded=False)
        rivals = [] if continues else list(standing.values_list("words", "line__received_at"))
        overtaken = any(started and started > self.started for _words, started in rivals)
        if rivals and not overtaken:
            self._discard(self.unused_replies(asked, keep=turn.words))
        if any(words == turn.words for words, _started in rivals):
            return
        if asked.line_id is None:
            # The answer to a deleted line would put it back in other words.
            turn.save()
            return
        turn.chat = self._chat or asked.chat
        self._log([Line("companion", reply.text, withheld=is_gone(asked), off_record=is_off_record(asked))], [turn])
        if overtaken:
            self._discard([turn])

    def unused_replies(self, asked: Turn, *, keep: str = "") -> list[Turn]:
        """This companion's replies to it that no chat went on from."""
        replies = turns_of(self.person).filter(parent=asked, by_person=False, companion=self.companion, children=None)
        return [reply for reply in replies.exclude(words=keep) if reply.line_id and not is_gone(reply)]

    def _go_on(self, history: History, position: int, said: Spoken, dropped: set[int]) -> tuple[Turn, bool]:
        anchor = history.matched[position]
        last_asked = anchor.pk if anchor.by_person else anchor.parent_id or 0
        since = turns_of(self.person).filter(chat__in=[anchor.chat, self._chat], by_person=True, pk__gt=last_asked)
        if resent := since.filter(words=words_of(self.person, said)).order_by("pk").last():
            return resent, True

        if anchor.discarded and history.spoken[position].place not in dropped:
            anchor = self._take_back(anchor, history, position)
        # The history stops short of where its chat had got to, so this is an edit of what was said there.
        edited = since.filter(chat=anchor.chat).order_by("pk").first()
        session = edited.session if edited else anchor.session if self.started - anchor.at <= GAP else _new_id()
        learn = not edited or edited.companion_id == self.companion.pk
        new = [*(one for one in self._unanswered(history, after=position) if one.place not in dropped), said]
        turns = [self._turn(one, chat=self._chat or anchor.chat, session=session) for one in new]
        turns[0].parent = anchor
        return self._log([Line("user", one.text, learn=learn) for one in new], turns), False

    def _open(self, history: History, said: Spoken, dropped: set[int], *, answered: bool) -> tuple[Turn, bool]:
        """For a history of which nothing is known: a new chat, or one that began elsewhere."""
        person, before = self.person, history.words[-1] if history.words else ""
        mid_chat = any(one.by_person for one in history.spoken)
        twins = list(turns_of(person).filter(words=words_of(person, said)).order_by("-pk")[:100])
        for twin in twins:
            if twin.before == before and self._is_resent(twin, sure=mid_chat or answered):
                return twin, True

        edited = person.proxy_turns.filter(chat=self._chat, by_person=True).order_by("pk").first()
        if edited and not mid_chat:
            session, learn = edited.session, edited.companion_id == self.companion.pk
        else:
            session, learn = _new_id(), not self._heard_already(said, twins, before, mid_chat=mid_chat)
        unanswered = self._unanswered(history, after=-1)
        found = [] if edited else self._found(history.spoken[: len(history.spoken) - len(unanswered)])
        new = [*(one for one in unanswered if one.place not in dropped), said]
        lines = [Line("user" if one.by_person else "companion", one.text, off_record=True) for one in found]
        chat = self._chat or _new_id()
        turns = [self._turn(one, chat=chat, session=session) for one in (*found, *new)]
        turns[-1].before = before
        copies = self._logged(new[:-1])
        lines += [Line("user", one.text, learn=learn and one.text not in copies) for one in new]
        return self._log(lines, turns), False

    def _is_resent(self, twin: Turn, *, sure: bool) -> bool:
        """Whether a turn with the same words after the same message is this very one, and not another chat's."""
        if sure or self._chat:
            return sure or twin.chat == self._chat
        later = self.person.proxy_turns.filter(by_person=True, companion=twin.companion_id, pk__gt=twin.pk)
        if self.started - twin.at > GAP or later.exists():
            return False
        return twin.companion_id == self.companion.pk or bool(twin.before) or not twin.children.exists()

    def _heard_already(self, said: Spoken, twins: Sequence[Turn], before: str, *, mid_chat: bool) -> bool:
        """Whether it may be a copy, which could add nothing but a session or a witness."""
        if mid_chat:
            return self.person.messages.filter(role=Message.Role.USER, text=said.text).exists()
        if self._chat:
            return False
        outdated = notebook_of(self.person).replaced_sources if twins else frozenset()
        standing = [twin for twin in twins if not is_gone(twin) and not is_off_record(twin)]
        return not any(twin.line_id in outdated for twin in standing[:1]) and any(
            twin.companion_id == self.companion.pk or (before and twin.before == before) for twin in standing
        )

    def _unanswered(self, history: History, *, after: int) -> Sequence[Spoken]:
        """The person's new messages that come right before their last."""
        start = len(history.spoken)
        while start - 1 > after and history.spoken[start - 1].by_person:
            start -= 1
        return history.spoken[start:]

    def _found(self, earlier: Sequence[Spoken]) -> list[Spoken]:
        """What is logged of a history that began elsewhere. Who wrote it, and when, is unknown: it stays in its chat.

        It could be a copy of what the person deleted from an import, so after any deletion none of it is logged.
        """
        # A regenerated reply is marked as deleted too, by id and by content, but was never anywhere else.
        if not earlier or self.person.deleted_ids.count() > 2 * self.person.proxy_turns.filter(discarded=True).count():
            return []
        earlier = [one for one in earlier[-MAX_LINES // 2 :] if len(one.text) <= MAX_TEXT]
        if not any(one.by_person for one in earlier):
            return earlier
        logged = self._logged(earlier)
        return [one for one in earlier if one.text not in logged]

    def _logged(self, spoken: Sequence[Spoken]) -> set[str]:
        return set(self.person.messages.filter(text__in={one.text for one in spoken}).values_list("text", flat=True))

    def _take_back(self, reply: Turn, history: History, position: int) -> Turn:
        """The person goes on from a reply that looked discarded: they swiped back, or it is another chat's."""
        asked = turns_of(self.person).get(pk=reply.parent_id or 0)
        if asked.line_id is None or reply.companion_id != self.companion.pk:
            return reply
        first = [one.by_person for one in history.spoken[:position]].count(True) == 1
        was_opening = not self.person.proxy_turns.filter(chat=asked.chat, by_person=True, pk__lt=asked.pk).exists()
        went_on = self.person.proxy_turns.filter(chat=asked.chat, by_person=True, pk__gt=asked.pk).exists()
        like_asked = partial(Line, withheld=is_gone(asked), off_record=is_off_record(asked))
        if first and was_opening and went_on and not self._chat:
            opening = next(one for one in history.spoken if one.by_person)
            copy = self._turn(opening, chat=_new_id(), session=_new_id())
            asked = self._log([like_asked("user", opening.text, learn=False)], [copy])
        else:
            self._discard(self.unused_replies(asked))
        reply.parent, reply.chat, reply.session, reply.discarded = asked, asked.chat, asked.session, False
        return self._log([like_asked("companion", history.spoken[position].text[:MAX_TEXT])], [reply])

    def _discard(self, replies: Sequence[Turn]) -> None:
        if replies:
            Turn.objects.filter(pk__in=[reply.pk for reply in replies]).update(discarded=True)
            erasure.delete_messages(self.person, Message.objects.filter(pk__in=[reply.line_id for reply in replies]))

    def _turn(self, spoken: Spoken, *, chat: str, session: str, parent: Turn | None = None) -> Turn:
        return Turn(
            person=self.person,
            companion=self.companion,
            parent=parent,
            by_person=spoken.by_person,
            words=words_of(self.person, spoken),
            chat=chat,
            session=session,
        )

    def _log(self, lines: Sequence[Line], turns: Sequence[Turn]) -> Turn:
        """Each turn follows the one before it. Gives the last."""
        stored, _ticket = receive(
            self.person,
            conversation=self.conversation(turns[0]),
            cast=[self.companion],
            lines=[replace(line, session=turn.session) for line, turn in zip(lines, turns, strict=True)],
            received_at=self.started,
        )
        for previous, turn, line in zip([turns[0].parent, *turns], turns, stored.new, strict=False):
            turn.parent, turn.line = previous, line
            turn.save()
        return turns[-1]
