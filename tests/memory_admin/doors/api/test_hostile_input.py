"""A real server on PostgreSQL, the stricter database, behind PgBouncer, against generated requests and every limit."""

import http.client
import io
import os
import re
import resource
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest

from tests.services import Server

# Mostly things that exist, or nearly every request would end at a 404.
SCHEMATHESIS = """
[dictionaries]
user = { values = ["ana"] }
companion = { values = ["lena", "desk", "psy-clara"] }
conversation = { values = ["c"] }
[parameters]
"path.user" = { dictionary = "user", probability = 0.9 }
"path.slug" = { dictionary = "companion", probability = 0.5 }
"path.conversation" = { dictionary = "conversation", probability = 0.5 }
"query.companion" = { dictionary = "companion", probability = 0.8 }
"body.companion" = { dictionary = "companion", probability = 0.8 }
"body.companions[*]" = { dictionary = "companion", probability = 0.9 }
"""
EXAMPLES = int(os.environ.get("TEST_FUZZ_EXAMPLES", 8))
HEADROOM = 300 * 2**20


def batch(*texts):
    return {"conversation": "c", "companions": ["lena"], "messages": [{"role": "user", "text": text} for text in texts]}


@pytest.fixture(scope="module")
def server(tmp_path_factory, postgres, encoder):
    with (
        postgres.pooled(postgres.new_database()) as url,
        Server(tmp_path_factory.mktemp("hostile"), DATABASE_URL=url, MEMORY_ADMIN_RERANKER="none") as running,
    ):
        running.client = running.new_organization()
        running.client.post("/users/ana/messages", json=batch("I live in Lisbon."), params={"wait": True})
        yield running


def test_schemathesis_finds_no_server_error(server, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS)
    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("st"), "run", f"{server.url}/api/v1/openapi.json"),
            *("--header", f"Authorization: {server.client.headers['Authorization']}"),
            *("--checks=not_a_server_error", "--phases=fuzzing", f"--max-examples={EXAMPLES}", "--seed=1"),
            *("--no-shrink", "--suppress-health-check=all", "--warnings=off"),
            # With a webhook, the server would call whatever address was generated.
            "--exclude-operation-id-regex=(delete_person|create_webhook)$",
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr + server.log.read_text()[-3000:]
    assert int(re.findall(r"(\d+) generated", done.stdout)[0]) > 30 * EXAMPLES


@pytest.fixture
def capped(server):
    """The server may take little more memory than it has, so reading any of these bodies whole would fail."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("capping another process's memory needs Linux")
    pid = server.process.pid
    used = 1024 * int(re.findall(r"VmData:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
    usual = resource.prlimit(pid, resource.RLIMIT_DATA, (used + HEADROOM, resource.RLIM_INFINITY))
    yield server
    resource.prlimit(pid, resource.RLIMIT_DATA, usual)
    assert server.client.get("/users/ana").status_code == 200


@pytest.mark.parametrize(
    ("texts", "limit"),
    [(["x" * 200_001], "200000"), (["Hi"] * 1001, "1000"), (["Hi"] * 100_000, "1000")],
    ids=["long", "many", "very many"],
)
def test_too_long_a_message_and_too_many_are_refused(capped, texts, limit):
    refused = capped.client.post("/users/ana/messages", json=batch(*texts))
    assert refused.status_code == 422 and limit in refused.json()["detail"]


@pytest.mark.parametrize(
    ("path", "size"),
    [
        ("/api/v1/users/ana/imports", "2 GB"),
        ("/settings/imports/", "2 GB"),
        ("/api/v1/users/ana/messages", "64 MB"),
        ("/sign-in/", "3 MB"),
        ("/mcp", "64 MB"),
    ],
)
def test_a_body_that_announces_too_much_is_refused_before_it_is_sent(capped, path, size):
    link = http.client.HTTPConnection("127.0.0.1", capped.port, timeout=60)
    link.request("POST", path, headers={"Content-Length": str(3 * 2**30), "Content-Type": "multipart/form-data"})
    reply = link.getresponse()
    assert reply.status == 413 and size in reply.read().decode()


def test_a_body_of_unknown_length_is_stopped_at_the_limit(capped):
    refused = capped.client.post("/users/ana/messages", content=(b" " * 2**20 for _ in range(70)))
    assert refused.status_code == 413 and "64 MB" in refused.json()["detail"]


@pytest.mark.parametrize(
    "path",
    ["/api/v1/users/ana/messages", "/api/v1/users/ana/context", "/v1/chat/completions", "/mem0/v3/memories/", "/mcp"],
)
def test_a_body_padded_with_what_is_costly_to_parse_is_refused_at_every_door(capped, path):
    refused = capped.client.post(capped.url + path, content=b'{"extra":[' + b"{}," * 6_000_000 + b"{}]}")
    assert refused.status_code == 413 and "opening brackets" in refused.json()["detail"]


def test_the_costliest_bodies_that_are_parsed_fit_in_memory(capped):
    wrong = capped.client.post("/users/ana/messages", json={**batch("Hi"), "companions": [1] * 1_000_000})
    wide = {"companion": "lena", "conversation": "c", "text": "Hi", "extra": "{}," * 12_000_000 + "🙂"}
    assert (wrong.status_code, capped.client.post("/users/ana/context", json=wide).status_code) == (422, 200)
    assert capped.client.post(f"{capped.url}/sign-in/", content=b"a=" + b"%41" * 1_000_000).status_code == 413


def test_a_zip_that_unpacks_to_over_2_gb_is_refused(capped):
    packer, file = zlib.compressobj(wbits=-15), io.BytesIO()
    block = packer.compress(bytes(2**24)) + packer.flush(zlib.Z_FULL_FLUSH)
    with zipfile.ZipFile(file, "w") as archive:
        # One packed block many times over, since packing gigabytes takes seconds.
        archive.writestr(member := zipfile.ZipInfo("conversations.json"), block * 130 + packer.flush())
        member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, 130 * 2**24
    refused = capped.client.post("/users/ana/imports", content=file.getvalue(), params={"companion": "lena"})
    assert refused.status_code == 413 and "2 GB" in refused.json()["detail"]
