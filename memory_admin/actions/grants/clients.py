"""The apps that may ask for consent.

Anyone can register one, so nothing is stored: a client's id is its registration, signed.
"""

import re
import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from django.core import signing
from django.utils.crypto import salted_hmac

from companions.accounts.keys import digest_of
from companions.accounts.validation import check_choice
from companions.errors import Invalid

AUTH_METHODS = ("none", "client_secret_basic", "client_secret_post")
MAX_NAME = 60
# The id travels in the address of the consent page.
MAX_ID = 2000
_SALT = "memory_admin.grants.client"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# An app's own scheme should be a reversed domain name (RFC 8252), but these editors' are not.
_EDITORS = ("cursor", "vscode", "vscode-insiders")
# With no fragment, and nothing that a browser reads otherwise than `urlsplit` does.
_PLAIN_URI = re.compile(r"[\w\-.~:/?\[\]@!$&'()*+,;=%]+", re.ASCII)


@dataclass(frozen=True)
class Client:
    id: str
    name: str
    """What it calls itself. Nobody has checked."""
    redirect_uris: Sequence[str]
    auth_method: str

    @property
    def digest(self) -> str:
        return digest_of(self.id)

    @property
    def secret(self) -> str | None:
        return None if self.auth_method == "none" else salted_hmac(_SALT, self.id, algorithm="sha256").hexdigest()

    def may_return_to(self, uri: str) -> bool:
        return _is_safe(uri) and _without_loopback_port(uri) in map(_without_loopback_port, self.redirect_uris)


def register_client(*, name: str, redirect_uris: Sequence[str], auth_method: str) -> Client:
    check_choice("token_endpoint_auth_method", auth_method, AUTH_METHODS)
    if not redirect_uris or not all(map(_is_safe, redirect_uris)):
        message = "Give HTTPS or loopback addresses, or ones with an app's own scheme, such as com.example.app:/done."
        raise Invalid("redirect_uris", message)
    # Control characters could reverse the text around the name on the consent page.
    shown = "".join(letter for letter in name if letter.isspace() or unicodedata.category(letter)[0] != "C")
    name = " ".join(shown.split())[:MAX_NAME].strip()
    signed = [name, redirect_uris, auth_method, secrets.token_urlsafe(9)]
    client_id = signing.Signer(salt=_SALT, sep=".").sign_object(signed, compress=True)
    if len(client_id) > MAX_ID:
        raise Invalid("redirect_uris", "There are too many of these, or they are too long.")
    return Client(client_id, name, redirect_uris, auth_method)


def find_client(client_id: str) -> Client | None:
    try:
        name, redirect_uris, auth_method, _nonce = signing.Signer(salt=_SALT, sep=".").unsign_object(client_id)
    except signing.BadSignature:
        return None
    return Client(client_id, name, redirect_uris, auth_method)


def site_of(redirect_uri: str) -> str | None:
    """Who gets the code, which is all that is known of an app. None for a program on the person's own device."""
    parts = urlsplit(redirect_uri)
    return parts.hostname if parts.scheme == "https" and parts.hostname not in _LOOPBACK else None


def _is_safe(uri: str) -> bool:
    try:
        parts = urlsplit(uri)
        if not _PLAIN_URI.fullmatch(uri) or "@" in parts.netloc or parts.port == 0:
            return False
    except ValueError:
        return False
    if parts.scheme in ("http", "https"):
        return parts.hostname in _LOOPBACK or (parts.scheme == "https" and bool(parts.hostname))
    return "." in parts.scheme or parts.scheme in _EDITORS


def _without_loopback_port(uri: str) -> SplitResult | str:
    """A program listens on whichever port is free (RFC 8252)."""
    parts = urlsplit(uri)
    return parts._replace(netloc=parts.hostname or "") if parts.hostname in _LOOPBACK else uri
