"""Why a file cannot be read."""

from collections.abc import Sequence

SHOWN_CHARACTERS = 40


def gettext_noop(template: str) -> str:
    """Mark a message for the catalogues. Readers know no Django, so the page that shows it translates it."""
    return template


class Unreadable(Exception):
    """The message is for the file's owner and may quote a value from it: show it, never log it."""

    def __init__(self, template: str, **values: str | int) -> None:
        super().__init__(template % values)
        self.template = template
        self.values = values
        self.member = ""

    def __str__(self) -> str:
        return f"{self.member}: {super().__str__()}" if self.member else super().__str__()


class Unknown(Unreadable):
    """Not damaged, but empty or in no format that is read here."""


class TooLarge(Unreadable):
    pass


class Question(Unreadable):
    """The file can be read once `option` is set, most likely to one of the `choices`."""

    def __init__(self, template: str, option: str, choices: Sequence[str], **values: str | int) -> None:
        super().__init__(template, **values)
        self.option = option
        self.choices = list(choices)


def shown(value: object) -> str:
    """A value from the file, short and safe to store inside a message."""
    text = "".join(c if c.isprintable() else " " for c in str(value)[: SHOWN_CHARACTERS + 1])
    return text if len(text) <= SHOWN_CHARACTERS else text[:-1] + "…"
