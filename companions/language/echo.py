"""The delimiters of our context block, so that it cannot be closed from inside and is known if it comes back."""

import re

OPEN, CLOSE = "<memory_context>", "</memory_context>"
# Front ends escape markup, and cut long messages short: a block with no end runs to the end of the text.
_BLOCK = re.compile(
    r"(?:<|&lt;)memory_context(?:>|&gt;).*?(?:(?:<|&lt;)\\?/memory_context(?:>|&gt;)|\Z)", re.DOTALL | re.IGNORECASE
)
_HEADLESS = re.compile(r"\A.*(?:<|&lt;)\\?/memory_context(?:>|&gt;)", re.DOTALL | re.IGNORECASE)
_NAME = re.compile(r"(memory)_(context)", re.IGNORECASE)


def without_context(text: str) -> str:
    """What the person wrote, without any context block that their client sent back."""
    return _HEADLESS.sub(" ", _BLOCK.sub("\n", text)) if _NAME.search(text) else text


def as_data(text: str) -> str:
    """Remembered text on one line, where it can pass for neither a heading nor a delimiter."""
    return _NAME.sub(r"\1 \2", " ".join(text.split()))
