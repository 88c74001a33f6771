"""How large a body may be, in bytes and in what parsing it would cost."""

import json
import re
from itertools import islice

from django.conf import settings

from companions.conversations.readers.archive import MAX_BYTES
from companions.errors import Refusal
from memory_admin.serving.clients import DOORS, Scope, header

FORM_OVERHEAD = 2**16
FORM_BYTES = 3 * 2**20
# Decoding a form takes 250 bytes for each of its escapes.
MOST_ESCAPES = 250_000
# Parsing takes up to 70 bytes for each item, and validating ten times that for each one that is wrong.
MOST_ITEMS = 100_000
# For the routes that carry many messages, with metadata or tool calls that are not validated item by item.
MOST_ITEMS_IN_MESSAGES = 2_000_000

UPLOAD_PAGE = "/settings/imports/"
_API_UPLOAD = re.compile(r"/api/v1/users/[^/]+/imports/?")
_WITH_MESSAGES = re.compile(r"/api/v1/users/[^/]+/messages|/v1/.*")
_ITEM = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]', re.DOTALL)


class TooLarge(Refusal):
    status = 413
    field = "body"


def is_upload(scope: Scope) -> bool:
    """A file to import, which its view reads as it arrives, once it knows that there is room for it."""
    if scope["path"] == UPLOAD_PAGE:
        return header(scope, b"content-type").startswith("multipart/form-data")
    return bool(_API_UPLOAD.fullmatch(scope["path"]))


def most_bytes(scope: Scope) -> int:
    if is_upload(scope):
        return MAX_BYTES + FORM_OVERHEAD
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE if scope["path"].startswith(DOORS) else FORM_BYTES


def check_size(size: int, limit: int) -> None:
    if size > limit:
        shown = f"{limit >> 20} MB" if limit < 10**9 else f"{round(limit / 10**9)} GB"
        raise TooLarge(f"The body is over {shown}. Send it in parts.")


def check_items(path: str, body: bytes) -> None:
    """Counts JSON's strings, commas and opening brackets, building nothing. What a string holds does not count."""
    limit = MOST_ITEMS_IN_MESSAGES if _WITH_MESSAGES.fullmatch(path) else MOST_ITEMS
    if len(body) <= limit:
        return
    if not path.startswith(DOORS) and body.count(b"%") > MOST_ESCAPES:
        raise TooLarge("The form is too long. Send its text in parts.")
    if not (encoding := json.detect_encoding(body)).startswith("utf-8"):
        body = body.decode(encoding, "replace").encode()
    if any(islice(_ITEM.finditer(body), limit, None)):
        raise TooLarge(
            f"The body's JSON has over {limit:,} strings, commas and opening brackets. "
            "Leave out the fields that are not needed, or send it in parts."
        )
