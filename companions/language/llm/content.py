"""The content of a chat message, as OpenAI's clients and mem0's send it."""

from typing import Any


def text_of(content: Any) -> str:
    """Content is a text, one part, or a list of parts."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else [content]
    return "\n".join(part["text"] for part in parts if is_text(part))


def is_text(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)
