"""Small exports in other products' shapes, and a way to read them."""

import io
import json
import tempfile
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from companions.conversations.readers.items import Fact, Line, Notice, Options, Skipped
from companions.conversations.readers.upload import open_upload

START = 1_750_000_000
NOW = datetime(2026, 9, 1, 12, tzinfo=UTC)


def node(parent, role, text, at=None, content_type="text", **more):
    content = {"content_type": content_type, "parts": text if isinstance(text, list) else [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "create_time": at, "content": content, **more}}


def chatgpt(key, *texts, start=START, **more):
    """A conversation in which the person and the assistant take turns."""
    mapping = {"n0": {"parent": None, "message": None}}
    for number, text in enumerate(texts, 1):
        mapping[f"n{number}"] = node(f"n{number - 1}", "user" if number % 2 else "assistant", text, start + number)
    head = {"id": key, "title": key.title(), "create_time": start}
    return {**head, "mapping": mapping, "current_node": f"n{len(texts)}", **more}


def as_json(value):
    return json.dumps(value, indent=1).encode()


def as_lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@dataclass
class Read:
    format: str
    items: list

    @property
    def lines(self):
        return [item for item in self.items if isinstance(item, Line | Fact)]

    @property
    def texts(self):
        return [line.text for line in self.lines]

    @property
    def ids(self):
        return [line.id for line in self.lines]

    @property
    def reasons(self):
        counts = {}
        for item in self.items:
            if isinstance(item, Skipped | Notice):
                counts[item.reason] = counts.get(item.reason, 0) + item.count
        return counts


def read(content, name="", **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_upload(path, Options(now=NOW, **options), name=name) as upload:
            return Read(upload.format, list(upload.items()))


def upload(someone, content, companion="lena", wait=True, **query):
    """The response to importing it through the API."""
    query = {"wait": wait, **({"companion": companion} if companion else {}), **query}
    return someone.client.post(f"{someone.prefix}/imports", content, "application/octet-stream", query_params=query)


def imported(someone, content, **query):
    """The report, with its reasons as {reason: count}."""
    response = upload(someone, content, **query)
    assert response.status_code < 300, response.content
    report = response.json()
    return report | {name: {one["reason"]: one["count"] for one in report[name]} for name in ("skipped", "notices")}


def exported(someone):
    return b"".join(someone.send("GET", "/export").streaming_content)
