"""Keeps the log to the branch of a chat that the person is on. What they leave comes back if they return to it."""

from collections.abc import Sequence
from dataclasses import replace

from django.utils import timezone

from companions.conversations.models import Message
from companions.language.fingerprints import is_set_apart
from memory_admin.actions.turns.history import History, is_doubtful, is_gone, is_off_record, turns_of
from memory_admin.actions.turns.joined import note_digest, paragraphs_of
from memory_admin.actions.turns.models import Turn
from memory_admin.actions.turns.spoken import Spoken
from memory_admin.actions.turns.tree import Tree, line_for, new_id

# With no chat id, going back more of the person's turns than this makes a second chat, and the first is kept.
LONGEST_UNDO = 10
# Replies shorter than this ("Sure!") are too common to show which chat a message is from.
TELLING_REPLY = 12


def apply_earlier_edits(tree: Tree, history: History) -> bool:
    """Where the history has other words between turns that are known, they replace the line. True if any did."""
    changed = False
    in_history = {turn.pk for turn in history.matched.values()}
    for position, new in enumerate(history.spoken):
        if not new.by_person or position in history.gone:
            continue
        old = history.matched.get(position)
        is_settled = old is not None and is_doubtful(old) and not new.doubt
        old = old if is_settled else _turn_in_its_place(tree, history, position)
        if old and (is_settled or old.pk not in in_history) and (its_own := tree.for_companion_of(old)):
            changed |= _replace(its_own, old, new)
    return changed


def _turn_in_its_place(tree: Tree, history: History, position: int) -> Turn | None:
    """The person's turn that the next known one followed, if this message is not that turn."""
    here, matched = history.matched.get(position), history.matched
    next_known = next((n for n in (position + 1, position + 2) if n in matched), None)
    if next_known is None:
        return None
    following = matched[next_known]
    if following.discarded or (here and here.chat == following.chat and not here.discarded):
        return None
    old: Turn | None = following
    for _step in range(next_known - position):
        old = turns_of(tree.person).filter(pk=old.parent_id).first() if old and old.parent_id else None
    if old is None or not old.by_person or old.discarded or old.digest == history.digests[position]:
        return None
    if tree.named_chat:
        return old if old.chat == tree.named_chat else None
    if is_doubtful(old) or any(turn.by_person and turn.chat == old.chat for turn in matched.values()):
        return old
    is_telling = len(history.spoken[next_known].text) >= TELLING_REPLY and not following.copied
    return old if is_telling and tree.person.proxy_turns.filter(digest=following.digest).count() == 1 else None


def _replace(tree: Tree, old: Turn, new: Spoken) -> bool:
    text = Message.objects.filter(pk=old.line_id or 0).values_list("text", flat=True).first() or ""
    start = new.text.find(text) if text and not is_doubtful(old) else -1
    if start > 0 and is_set_apart(new.text, (start, start + len(text))):
        return False  # The same line, in a wrapper.
    turn = tree.new_turn(new, chat=old.chat, session=old.session)
    turn.parent_id, turn.digest_before, turn.at = old.parent_id, old.digest_before, old.at
    if is_doubtful(old):
        # A note keeps its distance from the end of the chat, so what has left this message was one.
        left = [paragraph for paragraph in paragraphs_of(text) if paragraph.strip() not in new.text]
        turn.note_digests = [note_digest(tree.person, paragraph) for paragraph in left] or None
    tree.discard([old])
    # It keeps its time, so that it does not overrule what was said after it.
    tree.log([replace(line_for(new, off_record=is_off_record(old)), at=old.at)], [turn])
    old.children.update(parent=turn)
    return True


def abandon(tree: Tree, rivals: Sequence[Turn], *, is_sure: bool) -> bool:
    """Discards these turns of the person and all that followed them. False if they are kept as another chat."""
    if tree.request.follows:
        return False
    branch = [turn for turn in tree.branch_from(rivals) if not turn.discarded]
    if not all(map(tree.may_change, branch)) or (not is_sure and sum(one.by_person for one in branch) > LONGEST_UNDO):
        return False
    tree.discard(branch)
    return True


def take_back(tree: Tree, history: History, position: int) -> Turn:
    """The person goes on from a turn that was discarded. The part of its branch that the history holds comes back."""
    positions = {turn.pk: n for n, turn in history.matched.items() if n <= position}
    branch = [history.matched[position]]
    while True:
        parent = turns_of(tree.person).filter(pk=branch[0].parent_id or 0).first()
        if parent is None or not parent.discarded:
            break
        branch.insert(0, history.matched[positions[parent.pk]] if parent.pk in positions else parent)
    first = branch[0]
    if not first.by_person and parent:
        if parent.line_id is None or first.companion_id != tree.companion.pk:
            return branch[-1]
        if len(branch) == 1 and (opening := _opening_of_another_chat(tree, history, parent, position)):
            first.parent, first.chat, first.session, first.at = opening, opening.chat, opening.session, timezone.now()
            parent = opening
    _make_room(tree, branch, parent)
    for turn in branch:
        n, its_own = positions.get(turn.pk), tree.for_companion_of(turn)
        if n is None or n in history.gone or its_own is None:
            continue
        answers = parent if turn is first and not turn.by_person else None
        line = line_for(
            history.spoken[n],
            learn=not turn.copied,
            off_record=turn.was_off_record or bool(answers and is_off_record(answers)),
            withheld=bool(answers and is_gone(answers)),
        )
        its_own.log([replace(line, at=turn.at)], [turn])
    return branch[-1]


def _make_room(tree: Tree, branch: Sequence[Turn], parent: Turn | None) -> None:
    """Discards what took the place of a branch that comes back."""
    asked = parent if parent is None or parent.by_person else parent.parent
    chat = branch[-1].chat
    in_its_place = tree.turns_after(asked, chat) if asked else tree.openings(chat)
    if rivals := [turn for turn in in_its_place if not turn.discarded]:
        abandon(tree, rivals, is_sure=chat == tree.named_chat)
    if asked and not branch[0].by_person:
        tree.discard(tree.unused_replies(asked))


def _opening_of_another_chat(tree: Tree, history: History, asked: Turn, position: int) -> Turn | None:
    """Two chats that began with the same words looked like one until both went on. The second gets its own opening."""
    own = [one for one in history.spoken[:position] if one.by_person]
    others = tree.person.proxy_turns.filter(chat=asked.chat, by_person=True, discarded=False)
    if tree.named_chat or len(own) != 1 or others.filter(at__lt=asked.at) or not others.filter(at__gt=asked.at):
        return None
    line = line_for(own[0], learn=False, withheld=is_gone(asked), off_record=is_off_record(asked))
    return tree.log([line], [tree.new_turn(own[0], chat=new_id(), session=new_id())])
