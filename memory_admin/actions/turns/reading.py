"""From a request's messages to the person's last words and the history around them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from companions.conversations.removed_words import removed_words_of
from memory_admin.actions.turns.history import History, read_history
from memory_admin.actions.turns.joined import separated, turns_in_transcript
from memory_admin.actions.turns.messages import ChatMessage
from memory_admin.actions.turns.models import Turn
from memory_admin.actions.turns.screening import Screen, cut, is_mostly
from memory_admin.actions.turns.spoken import Spoken, joins_notes, spoken_in
from memory_admin.actions.turns.tree import Tree

NOWHERE = -1


@dataclass(frozen=True)
class Chat:
    history: History
    # The person's last message, and the replies that the request holds after it.
    said: Spoken | None
    replies: Sequence[Spoken]
    joins_notes: bool


def read_chat(tree: Tree, messages: Sequence[ChatMessage], *, after: Turn | None = None) -> Chat:
    """`after` is the turn that the messages follow, if the client has named it and sends no history."""
    person, request = tree.person, tree.request
    spoken, joins = spoken_in(messages), joins_notes(request, messages)
    may_be_whole_chat = len(messages) == 1 and not request.follows and (joins or not request.chat_id)
    if may_be_whole_chat and spoken and spoken[0].by_person and request.front_end != "open-webui":
        turns = turns_in_transcript(person, spoken[0], expected=joins)
        spoken, joins = turns or spoken, joins or len(turns or ()) > 1
    spoken = separated(person, spoken, joins_notes=joins)

    last = max((n for n, one in enumerate(spoken) if one.by_person), default=None)
    earlier, said, replies = (spoken, None, []) if last is None else (spoken[:last], spoken[last], spoken[last + 1 :])
    if after:
        named = Spoken(NOWHERE, after.by_person, "")
        history = History(person, [named, *earlier], [after.digest, *[""] * len(earlier)], {0: after})
        return Chat(_without_removed_words(history), said, replies, joins)
    history = read_history(person, earlier, tree.companion, tree.named_chat)
    screened = _without_removed_words(history)
    if screened.spoken != history.spoken:
        # What is left of a message may be a turn that was logged so.
        again = read_history(person, screened.spoken, tree.companion, tree.named_chat)
        screened = replace(again, recognised=screened.recognised)
    return Chat(screened, said, replies, joins)


def _without_removed_words(history: History) -> History:
    """Messages that are not in the log may be about to be, so they lose those words first."""
    unknown = [n for n in range(len(history.spoken)) if n not in history.matched or history.matched[n].discarded]
    if not unknown or not (removed := removed_words_of(history.person)):
        return history
    spoken, recognised = list(history.spoken), set()
    found = Screen(removed, history.standing_texts).find_in(spoken[n].text for n in unknown)
    for n in unknown:
        spans = found.get(spoken[n].text, [])
        if is_mostly(spoken[n].text, spans):
            recognised.add(n)
        elif spans and n not in history.matched:
            spoken[n] = replace(spoken[n], text=cut(spoken[n].text, spans))
    return replace(history, spoken=spoken, recognised=frozenset(recognised))
