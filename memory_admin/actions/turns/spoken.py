"""Who said what in a list of messages, without what front ends put around the person's words. No database."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from companions.language.echo import without_context
from companions.language.fingerprints import FEW_WORDS, is_set_apart
from companions.language.llm.content import text_of
from memory_admin.actions.turns.messages import INSTRUCTING, ChatMessage, answer_in
from memory_admin.actions.turns.models import Doubt
from memory_admin.actions.turns.request import ChatRequest

# SillyTavern's words for the start of a chat. Its strict mode sends one of them as the user's first message.
NEW_CHAT = re.compile(r"^\[Start a new (?:group )?chat\b.*\]$", re.IGNORECASE | re.MULTILINE)
PLACEHOLDER = "Let's get started."
# Open WebUI's additions to a user's message.
_FILES = re.compile(r"<attached_files>.*?(?:</attached_files>\s*|\Z)", re.DOTALL)
_INTERPRETER = re.compile(r"\s*^#### Code Interpreter$", re.MULTILINE)
_DOCUMENTS_END = re.compile(r"</(?:context|source|user_query)>")
_STOCK_TEMPLATE = "### Task:\nRespond to the user query using the provided context"
_TOOL_PICTURES = "Here are the images from the tool results above."
LINES_TRIED = 50


@dataclass(frozen=True)
class Spoken:
    """Words of the person or of the assistant, with the place of their message."""

    place: int
    by_person: bool
    text: str
    # Why some of these words may be the front end's, if they may.
    doubt: str = ""
    # The message holds other turns too, or the front end's notes.
    joined: bool = False


def spoken_in(messages: Sequence[ChatMessage]) -> list[Spoken]:
    spoken = []
    for place, message in enumerate(messages):
        if message["role"] in ("user", "assistant") and not str(message.get("name")).startswith("example_"):
            sent = text_of(message.get("content"))
            text = sent if without_context(sent) == sent else without_context(sent).strip()
            by_person = message["role"] == "user"
            text, doubt = _own_words(text) if by_person else (answer_in(text), "")
            if text.strip():
                spoken.append(Spoken(place, by_person, text, doubt))
    return spoken[1:] if _opens_with_placeholder(spoken) else spoken


def _opens_with_placeholder(spoken: Sequence[Spoken]) -> bool:
    if not spoken or not spoken[0].by_person:
        return False
    return bool(NEW_CHAT.fullmatch(spoken[0].text)) or (spoken[0].text == PLACEHOLDER and len(spoken) > 1)


def joins_notes(request: ChatRequest, messages: Sequence[ChatMessage]) -> bool:
    """Whether system notes may have been made part of the user's messages, as SillyTavern's post-processing does.

    Without it SillyTavern sends several system messages. A client that names no chat and opens with a system prompt
    and a greeting is taken to be of its kind.
    """
    roles = [message["role"] for message in messages]
    if request.front_end == "open-webui" or request.follows or any(role in INSTRUCTING for role in roles[1:]):
        return False
    opening = [text_of(message.get("content")) for message in messages[:2]]
    if request.front_end == "sillytavern" or any(NEW_CHAT.search(text) for text in opening):
        return True
    return (PLACEHOLDER in opening and len(roles) > 2) or (roles[:2] == ["system", "assistant"] and not request.chat_id)


def _own_words(message: str) -> tuple[str, str]:
    """A template with documents stands before the person's words, and the code interpreter's prompt after them."""
    if message.startswith(_TOOL_PICTURES):
        return "", ""
    text = _FILES.sub("", message)
    if "<code_interpreter" in text:
        text, *prompt = _INTERPRETER.split(text, maxsplit=1)
        if not prompt:
            return text, Doubt.Cause.WRAPPED
    has_documents = '<source id="' in text or "\n</context>" in text or text.lstrip().startswith("<context>")
    if repeated := _repeated_ending(text, anywhere=has_documents):
        return repeated, ""
    if not has_documents:
        return text, ""
    rest = _DOCUMENTS_END.split(text)[-1].strip()
    if not rest and "<user_query>" in text:
        return text.rpartition("<user_query>")[2].partition("</user_query>")[0].strip(), ""
    if not rest:
        return text, Doubt.Cause.WRAPPED
    # A custom template may go on after the documents, but the last line is always the person's.
    return rest, "" if "\n" not in rest or text.lstrip().startswith(_STOCK_TEMPLATE) else Doubt.Cause.WRAPPED


def _repeated_ending(text: str, *, anywhere: bool) -> str:
    """A template that quotes the question is followed by the question itself. The longest such ending, if any."""
    lines = text.rstrip().rsplit("\n", LINES_TRIED)
    for first in range(1, len(lines)):
        head, ending = "\n".join(lines[:first]), "\n".join(lines[first:]).strip()
        start = head.rfind(ending)
        if start <= 0 or not is_set_apart(head, (start, start + len(ending))):
            continue
        # In a poem or a log a line may come twice, but not the first time after a label or a quotation mark.
        if anywhere or (head[start - 1] != "\n" and "\n" in head.strip() and len(ending.split()) >= FEW_WORDS):
            return ending
    return ""
