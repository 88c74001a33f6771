"""What pages that take a form share."""

from typing import Any

from django import forms
from django.http import HttpRequest, QueryDict
from django.views.decorators.http import require_http_methods

from companions.accounts.guards import PersonRequest

allow_get_or_post = require_http_methods(["GET", "HEAD", "POST"])


def posted(request: HttpRequest) -> QueryDict | None:
    """None leaves a form unbound."""
    return request.POST if request.method == "POST" else None


def with_plain_line_ends(text: str) -> str:
    """A browser counts a line break as one character, and sends two."""
    return text.replace("\r\n", "\n")


class LinesField(forms.CharField):
    """A text area that compares, and measures, what was typed and not what was sent."""

    def to_python(self, value: Any) -> str:
        return with_plain_line_ends(super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


def refusal_status(request: PersonRequest) -> int:
    """For a page that shows what is wrong with a form. HTMX would not put a 422 on screen."""
    return 200 if request.htmx else 422
