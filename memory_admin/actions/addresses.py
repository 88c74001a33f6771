"""Absolute addresses, for links that are opened somewhere else."""

from django.conf import settings
from django.http import HttpRequest

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000


def absolute_url(path: str, request: HttpRequest | None = None, *, listening: str = "") -> str:
    """The public address if it is set, else the one asked or listened on."""
    if request and not settings.PUBLIC_URL:
        return request.build_absolute_uri(path)
    return (settings.PUBLIC_URL or listening or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}") + path
