"""All the words that the code knows, in one folder for each language. docs/languages.md says how to add one."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
DEFAULT = "en"
CODES = tuple(
    sorted((path.parent.name for path in FOLDER.glob("*/lexicon.toml")), key=lambda code: (code != DEFAULT, code))
)
"""The languages. Where two fit a text equally well, the earlier one is taken."""


def text_of(path: str) -> str:
    """A language may leave any file out but its lexicon, and then knows none of those words."""
    file = FOLDER / path
    return file.read_text(encoding="utf-8") if file.exists() else ""


@cache
def tables(name: str) -> dict[str, dict[str, Any]]:
    """What each language has in its `<name>.toml`."""
    return {code: tomllib.loads(text_of(f"{code}/{name}.toml")) for code in CODES}
