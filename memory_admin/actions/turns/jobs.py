"""A front end's own jobs: titles, tags, summaries and the like. They are answered, and neither logged nor learnt."""

import re
from collections.abc import Sequence
from typing import Any

from companions.accounts.models import Person
from companions.conversations.models import Message
from companions.conversations.removed_words import removed_words_of
from companions.conversations.scope import SENT_AS_HISTORY
from companions.language.fingerprints import FEW_WORDS, is_set_apart
from companions.language.llm.content import text_of
from memory_admin.actions.turns.history import read_history
from memory_admin.actions.turns.joined import paragraphs_of
from memory_admin.actions.turns.messages import ChatMessage, with_system, without_quoted_reasoning, without_turns
from memory_admin.actions.turns.reading import Chat
from memory_admin.actions.turns.request import ChatRequest
from memory_admin.actions.turns.screening import Screen, is_quoted
from memory_admin.actions.turns.spoken import Spoken, spoken_in
from memory_admin.actions.turns.tree import Tree

HEADING = "### Task:"
# How Open WebUI's stock prompts begin, after their heading. Its others quote the chat, and are known by that.
OPENINGS = (
    "analyze the chat history to determine",
    "create a concise, 3-5 word title",
    "generate 1-3 broad tags",
    "generate a concise, 3-5 word title",
    "review the completed conversation turn",
    "suggest 3-5 relevant follow-up",
    "summarize the conversation history",
    "you have been provided with a set of responses from various models",
    "your task is to reflect the speaker's likely facial expression",
)
# How SillyTavern's begin, at the end of the chat: writing for the person, and summaries.
LAST_OPENINGS = ("[write your next reply from the point of view of", "ignore previous instructions. summarize")
_SPEAKER = re.compile(r"^(USER|ASSISTANT|user|assistant)(?:_final)?: ", re.MULTILINE)
_QUOTE_END = re.compile(r"\n</chat_history>|\n\n### |\nQuery: ")
RECENT_LINES = 20
LINE_START = 30


def is_job(messages: Sequence[ChatMessage]) -> bool:
    """By its words, for a front end that does not say so."""
    last = paragraphs_of(text_of(messages[-1].get("content")))[-3:]
    if any(paragraph.lstrip().lower().startswith(LAST_OPENINGS) for paragraph in last):
        return True
    prompts = [text_of(message.get("content")).lstrip() for message in messages if message["role"] == "user"]
    if len(prompts) != 1 or any(message["role"] == "assistant" for message in messages):
        return False
    [prompt] = prompts
    system = text_of(messages[0].get("content"))
    chooses_tools = system.startswith("Available Tools:") and prompt.startswith(("History:", "Query:"))
    if chooses_tools or system.startswith("You are Open WebUI's private memory reviewer"):
        return True
    speakers = {name.lower() for name in _SPEAKER.findall(prompt)}
    if len(speakers) > 1 or (prompt.startswith(HEADING) and (speakers or "<chat_history>" in prompt)):
        return True
    return prompt[:200].removeprefix(HEADING).lstrip().lower().startswith(OPENINGS)


def _quoted_in(messages: Sequence[ChatMessage]) -> list[Spoken]:
    """The turns that a job's prompt gives as `USER: text` lines."""
    quoted = []
    for place, message in enumerate(messages):
        _lead, *parts = _SPEAKER.split(without_quoted_reasoning(text_of(message.get("content"))))
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            words = _QUOTE_END.split(text, maxsplit=1)[0].strip().removeprefix('"""').removesuffix('"""')
            quoted.append(Spoken(place, name.lower() == "user", words, joined=True))
    return [one for one in quoted if one.text]


def _recent_lines(person: Person, chat: str = "") -> list[str]:
    """The last things that the person said through a front end, in one chat or in any."""
    turns = person.proxy_turns.filter(by_person=True, **({"chat": chat} if chat else {}))
    latest = list(turns.order_by("-pk").values_list("line", flat=True)[:RECENT_LINES])
    return list(Message.objects.filter(SENT_AS_HISTORY, pk__in=latest).values_list("text", flat=True)) if latest else []


def is_built_around_a_line(tree: Tree, chat: Chat) -> bool:
    """Whether a lone message is a prompt that quotes one of the person's lines, as a job with a custom template is.

    Taken for a first message, it would be logged as theirs. In a named chat it would also replace their real one, so
    there it is enough that the start of a line is in it.
    """
    said, named = chat.said, tree.named_chat
    if said is None or chat.history.spoken or chat.replies or said.doubt:
        return False
    if tree.request.follows or tree.request.job is False:
        return False
    text, lines = said.text, _recent_lines(tree.person, named)
    if any(text.startswith(line) for line in lines):
        return False
    for line in lines:
        is_telling = len(line.split()) >= FEW_WORDS
        is_quoted_in_it = any(is_set_apart(text, match.span()) for match in re.finditer(re.escape(line), text))
        if (is_quoted_in_it and (is_telling or named)) or (named and is_telling and line[:LINE_START] in text[1:]):
            return True
    spans = removed_words_of(tree.person).find_in([text]).get(text, [])
    return is_quoted(text, spans) and spans[0][0] > 0 and tree.may_be_quoting()


def job_for_llm(person: Person | None, request: ChatRequest, messages: Sequence[ChatMessage]) -> dict[str, Any]:
    """Without the person's deleted words, if the request says who that is."""
    messages = with_system(messages, request.instructions) if request.instructions else messages
    if person is None:
        return request.options | {"messages": messages}
    histories = [read_history(person, spoken, None, "") for spoken in (spoken_in(messages), _quoted_in(messages))]
    standing = [text for history in histories for text in history.standing_texts]
    removed = removed_words_of(person)
    screen = Screen(removed, [*standing, *_recent_lines(person)] if removed else standing)
    screened, dropped = screen.messages(messages, [one for history in histories for one in history.gone_turns])
    return screen.options(request.options) | {"messages": without_turns(screened, dropped)}
