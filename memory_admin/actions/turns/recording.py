"""Logs each turn once, however often and to whichever model its history is sent. All of it runs under the lock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from companions.conversations.log import MAX_LINES, MAX_TEXT
from companions.conversations.models import Message
from companions.conversations.removed_words import removed_words_of
from companions.conversations.sessions import GAP
from companions.memories.notebook import notebook_of
from memory_admin.actions.turns.edits import abandon, take_back
from memory_admin.actions.turns.history import (
    History,
    digest_of,
    is_gone,
    is_off_record,
    is_stale,
    turns_of,
    turns_with,
)
from memory_admin.actions.turns.models import Turn
from memory_admin.actions.turns.screening import MARK, Screen, cut, is_mostly, is_quoted
from memory_admin.actions.turns.spoken import Spoken
from memory_admin.actions.turns.tree import Tree, line_for, new_id

TWINS = 100


@dataclass(frozen=True)
class Placed:
    """Where the person's turn is in the tree."""

    # None for a deleted line that has no turn here.
    turn: Turn | None
    # What may be sent of it, if anything.
    text: str
    resent: bool = False


@dataclass(frozen=True)
class Recorder:
    """For one request. `history` is what comes before the person's last message."""

    tree: Tree
    history: History
    # Replies or tool traffic follow the last message.
    answered: bool
    # The front end may have sent its own text as the person's.
    joins_notes: bool

    def record(self, said: Spoken) -> Placed:
        # Many chats open with the same greeting, so that places none of them.
        placing = [n for n, turn in self.history.matched.items() if turn.by_person or turn.parent_id]
        return self._go_on(max(placing), said) if placing else self._open(said)

    def _go_on(self, position: int, said: Spoken) -> Placed:
        tree, history = self.tree, self.history
        anchor = history.matched[position]
        if anchor.discarded:
            anchor = take_back(tree, history, position)
        asked = anchor if anchor.by_person else turns_of(tree.person).get(pk=anchor.parent_id or 0)
        chat = tree.named_chat or anchor.chat
        later = turns_of(tree.person).filter(chat__in=[anchor.chat, chat], by_person=True, at__gt=asked.at)
        since = list(later.order_by("at", "pk"))
        rivals = tree.turns_after(asked, anchor.chat) if since else []

        kept = self._without_removed_words(said, rivals)
        digests = {digest_of(tree.person, one) for one in (said, kept) if one}
        same = [turn for turn in since if turn.digest in digests and (turn in rivals or not turn.discarded)]
        if tree.request.follows:
            # The history is read from the turn's parents, so the same words in another fork are another turn.
            same = [turn for turn in same if turn.parent_id == anchor.pk]
        if same:
            return self._resent(min(reversed(same), key=lambda turn: turn.discarded), said, kept)
        if kept is None:
            return Placed(next(filter(is_gone, rivals), None), "", resent=True)

        # The history stops short of where its chat had got to, so this is an edit of what was said there.
        rivals = [turn for turn in rivals if not turn.discarded]
        unanswered = self._unanswered(after=position)
        replaced = bool(rivals) and self._is_edit(position) and abandon(tree, rivals, is_sure=bool(tree.named_chat))
        if (replaced and not anchor.by_person) or (anchor.by_person and history.spoken[position].place == said.place):
            tree.discard([reply for reply in tree.unused_replies(asked) if reply != anchor])
        session = rivals[0].session if rivals else anchor.session if tree.started - anchor.at <= GAP else new_id()
        learn = replaced or not rivals or rivals[0].companion_id == tree.companion.pk
        new = [*unanswered, kept]
        turns = [tree.new_turn(one, chat=chat, session=session, parent=anchor) for one in new]
        return Placed(tree.log([line_for(one, learn=learn) for one in new], turns), kept.text)

    def _is_edit(self, position: int) -> bool:
        """Whether the history is surely that chat cut back, and not another with the same examples or stock reply."""
        history, anchor = self.history, self.history.matched[position]
        between = history.spoken[position + 1 : self._start_of_unanswered(after=position)]
        if any(one.by_person for one in between):
            return False
        if self.tree.named_chat:
            return anchor.chat == self.tree.named_chat
        asked = history.matched.get(position - 1)
        follows_its_question = anchor.by_person or position == 0 or (asked is not None and asked.pk == anchor.parent_id)
        return follows_its_question and (not anchor.copied or self.tree.request.front_end != "")

    def _open(self, said: Spoken) -> Placed:
        """For a history of which nothing is known: a new chat, or one that began elsewhere."""
        tree, history = self.tree, self.history
        before = history.digests[-1] if history.digests else ""
        mid_chat = any(one.by_person for one in history.spoken)
        rivals = [] if mid_chat else self._openings(before)

        kept = self._without_removed_words(said, rivals)
        digests = [digest_of(tree.person, one) for one in (said, kept) if one]
        twins = list(turns_with(tree.person, digests).order_by("discarded", "-pk")[:TWINS])
        for twin in twins:
            if twin.digest_before == before and self._is_resent(twin, is_sure=mid_chat or self.answered):
                return self._resent(twin, said, kept)
        if kept is None:
            return Placed(next(filter(is_gone, rivals), None), "", resent=True)

        rivals = [turn for turn in rivals if not turn.discarded and tree.named_chat]
        if rivals:
            replaced = self._resends_history() and abandon(tree, rivals, is_sure=False)
            session, learn = rivals[0].session, replaced or rivals[0].companion_id == tree.companion.pk
        else:
            session, learn = new_id(), not self._heard_already(kept, twins, before, mid_chat=mid_chat)
        is_known = tree.named_chat and tree.person.proxy_turns.filter(chat=tree.named_chat).exists()
        earlier = [] if is_known else self._said_elsewhere()
        unanswered = self._unanswered(after=-1)
        copies = self._in_the_log(unanswered)
        lines = [line_for(one, learn=False, off_record=True) for one in earlier]
        lines += [line_for(one, learn=learn and one.text not in copies) for one in (*unanswered, kept)]
        chat = tree.named_chat or new_id()
        turns = [tree.new_turn(one, chat=chat, session=session) for one in (*earlier, *unanswered, kept)]
        turns[-1].digest_before = before
        return Placed(tree.log(lines, turns), kept.text)

    def _resent(self, turn: Turn, said: Spoken, kept: Spoken | None) -> Placed:
        person = self.tree.person
        if is_gone(turn) or is_stale(person, turn, said.text) or (turn.discarded and kept is None):
            return Placed(turn, "", resent=True)
        said = said if kept is None or digest_of(person, said) == turn.digest else kept
        if turn.discarded:
            history, end = self.history, len(self.history.spoken)
            longer = replace(history, spoken=[*history.spoken, said], matched=history.matched | {end: turn})
            turn = take_back(self.tree, longer, end)
        return Placed(turn, said.text, resent=True)

    def _without_removed_words(self, said: Spoken, rivals: Sequence[Turn]) -> Spoken | None:
        """Deleted words count as said again, unless they stand where a deleted turn stood, or are quoted."""
        tree = self.tree
        screen = Screen(removed_words_of(tree.person), self.history.standing_texts)
        spans = screen.find_in([said.text]).get(said.text, [])
        if not (any(map(is_gone, rivals)) or (is_quoted(said.text, spans) and tree.may_be_quoting())):
            return said
        return None if is_mostly(said.text, spans) else replace(said, text=cut(said.text, spans))

    def _openings(self, before: str) -> list[Turn]:
        """The first turns of the chat that this first message may belong to."""
        tree, own = self.tree, turns_of(self.tree.person).filter(by_person=True)
        if tree.named_chat:
            return tree.openings(tree.named_chat)
        latest = own.filter(companion=tree.companion).order_by("-pk").first()
        if latest is None or latest.digest_before != before or tree.started - latest.at > GAP:
            return []
        return [] if own.filter(chat=latest.chat, at__lt=latest.at, discarded=False).exists() else [latest]

    def _resends_history(self) -> bool:
        """A client that sends only the newest message is not editing the first one."""
        tree = self.tree
        went_on = tree.person.proxy_turns.filter(chat=tree.named_chat, by_person=True, parent__parent__isnull=False)
        return tree.request.front_end != "" or went_on.exists()

    def _is_resent(self, twin: Turn, *, is_sure: bool) -> bool:
        """Whether a turn with the same words after the same message is this very one, and not another chat's."""
        tree = self.tree
        if is_sure or tree.named_chat:
            return is_sure or twin.chat == tree.named_chat
        later = tree.person.proxy_turns.filter(by_person=True, companion=twin.companion_id, pk__gt=twin.pk)
        if twin.discarded or tree.started - twin.at > GAP or later.exists():
            return False
        return twin.companion_id == tree.companion.pk or bool(twin.digest_before) or not twin.children.exists()

    def _heard_already(self, said: Spoken, twins: Sequence[Turn], before: str, *, mid_chat: bool) -> bool:
        """Whether it may be a copy, which could add nothing but a session or a witness."""
        tree = self.tree
        if mid_chat:
            return tree.person.messages.filter(role=Message.Role.USER, text=said.text).exists()
        if tree.named_chat:
            return False
        standing = [twin for twin in twins if not (twin.discarded or is_gone(twin) or is_off_record(twin))]
        if not standing or standing[0].line_id in notebook_of(tree.person).replaced_sources:
            return False
        return any(twin.companion_id == tree.companion.pk or twin.digest_before == before != "" for twin in standing)

    def _start_of_unanswered(self, *, after: int) -> int:
        start = len(self.history.spoken)
        while start - 1 > after and self.history.spoken[start - 1].by_person:
            start -= 1
        return start

    def _unanswered(self, *, after: int) -> list[Spoken]:
        """The person's new messages that come right before their last."""
        start = self._start_of_unanswered(after=after)
        return [one for n, one in enumerate(self.history.spoken) if n >= start and n not in self.history.gone]

    def _said_elsewhere(self) -> list[Spoken]:
        """What is logged of a history that began elsewhere. Who wrote it, and when, is unknown: it stays in its chat.

        It could be a copy of what was deleted before lines left fingerprints, so after any deletion none is logged.
        """
        history, end = self.history, self._start_of_unanswered(after=-1)
        if not end or self.tree.person.deleted_ids.exists():
            return []
        earlier = [one for n, one in enumerate(history.spoken[:end]) if n not in history.gone and MARK not in one.text]
        earlier = [one for one in earlier[-MAX_LINES // 2 :] if len(one.text) <= MAX_TEXT]
        if not any(one.by_person for one in earlier):
            return earlier
        logged = self._in_the_log(earlier)
        return [] if self.joins_notes else [one for one in earlier if one.text not in logged]

    def _in_the_log(self, spoken: Sequence[Spoken]) -> set[str]:
        lines = self.tree.person.messages.filter(text__in={one.text for one in spoken})
        return set(lines.values_list("text", flat=True))


def record_reply(tree: Tree, asked: Turn, text: str, *, continues: bool) -> Turn:
    """Unless it `continues` a reply, as after a tool call, it competes with those to other tries at the turn.

    The last request wins, whichever is answered first: a client that retries has given up on the one before.
    """
    asked = turns_of(tree.person).get(pk=asked.pk)
    reply = Spoken(0, False, text[:MAX_TEXT])
    turn = tree.new_turn(reply, parent=asked, chat=asked.chat, session=asked.session)
    standing = asked.children.filter(by_person=False, companion=tree.companion, discarded=False)
    rivals = [] if continues else list(standing.select_related("line"))
    overtaken = any(rival.line and rival.line.received_at > tree.started for rival in rivals)
    if rivals and not overtaken:
        tree.discard([unused for unused in tree.unused_replies(asked) if unused.digest != turn.digest])
    if same := next((rival for rival in rivals if rival.digest == turn.digest), None):
        return same
    if asked.line_id is None:
        # The answer to a deleted line would put it back in other words.
        turn.discarded = asked.discarded
        turn.save()
        return turn
    turn.chat = tree.named_chat or asked.chat
    tree.log([line_for(reply, withheld=is_gone(asked), off_record=is_off_record(asked))], [turn])
    if overtaken and not tree.request.store_as:
        tree.discard([turn])
    return turn
