"""The product as it is started: real processes, and in production mode real PostgreSQL, Redis and Celery."""

import json
import re
import socket
import stat
import subprocess

import httpx
import pytest

from tests.faults.forking import ForkedServer
from tests.services import COMMAND, Server, binary, eventually, product_environment


def say(api, user, companion, text, **query):
    body = {"conversation": companion, "companions": [companion], "messages": [{"role": "user", "text": text}]}
    return api.post(f"/users/{user}/messages", json=body, params=query).raise_for_status()


def main_job(api, user):
    say(api, user, "lena", "I live in Lisbon.", wait=True)
    say(api, user, "marcus", "Vivo en Lisboa.")
    [fact] = eventually(
        lambda: api.get(f"/users/{user}/collective").json()["facts"], what="a worker to promote the fact"
    )
    assert fact["agents"] == ["lena", "marcus"]
    turn = {"companion": "desk", "conversation": "c", "text": "Where do I live?"}
    assert "Lisbon" in api.post(f"/users/{user}/context", json=turn).json()["prompt"]
    [memory] = api.get(f"/users/{user}/memories").json()["items"]
    api.delete(f"/users/{user}/memories/{memory['id']}").raise_for_status()
    assert "Lisb" not in api.post(f"/users/{user}/context", json=turn).json()["prompt"]
    eventually(
        lambda: api.get("/trace", params={"event": "invalidated", "user": user}).json()["items"], what="the deep pass"
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory, encoder):
    with Server(tmp_path_factory.mktemp("embedded")) as running:
        yield running


@pytest.fixture(scope="module")
def api(server):
    return server.new_organization()


def test_the_main_job_in_the_embedded_mode(server, api):
    main_job(api, "ana")
    assert "Lisb" not in server.log.read_text()


def everything(api):
    export = {name: part for name, part in api.get("/users/eva/export").json().items() if name != "exported_at"}
    found = api.get("/users/eva/search", params={"q": "¿dónde vivo? Lisboa"}).json()
    return export, found, api.get("/trace").json()


def test_a_backup_restores_and_moves_to_postgresql_where_the_main_job_runs_through_celery_and_pgbouncer(
    server, api, tmp_path, postgres, redis
):
    """With the commands that the manual gives."""

    def run(*command, **settings):
        environment = product_environment(tmp_path / "data", **settings)
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    say(api, "eva", "lena", "I live in Lisbon. I love jazz.", wait=True)
    say(api, "eva", "marcus", "Vivo en Lisboa.", wait=True)
    key, before = api.headers["Authorization"].split()[1], everything(api)
    assert before[1]["items"] and before[2]["items"]
    (tmp_path / "data").mkdir()
    server.run("backup", str(backup := tmp_path / "data" / "memory.sqlite3"))
    restored = json.loads(run(COMMAND, "export", "--org", "acme", "--user", "eva").stdout)
    assert restored.pop("exported_at") and restored == before[0]

    first, second, dump = postgres.new_database(), postgres.new_database(), tmp_path / "memory.dump"
    with postgres.pooled(first) as pooled:
        run(COMMAND, "copydb", backup, DATABASE_URL=pooled).check_returncode()
    assert "in use already" in run(COMMAND, "copydb", backup, DATABASE_URL=first).stderr
    run(binary("pg_dump"), "--format=custom", f"--file={dump}", first).check_returncode()
    run(binary("pg_restore"), "--no-owner", f"--dbname={second}", dump).check_returncode()

    # With no sweep to fall back on, only wake-ups through the broker can get the work done.
    settings = {"REDIS_URL": redis.url, "MEMORY_ADMIN_SWEEP_SECONDS": "3600"}
    with (
        postgres.pooled(second) as pooled,
        Server(tmp_path, "--concurrency", "1", DATABASE_URL=pooled, **settings) as production,
    ):
        # A worker that dies is started again, or the job below would never be done.
        subprocess.run(["pkill", "-9", "--session", str(production.process.pid), "-f", "celery.* worker"], check=True)
        moved = production.api(key)
        assert everything(moved) == before
        say(moved, "eva", "marcus", "I love jazz.", wait=True)
        assert len(moved.get("/users/eva/collective").json()["facts"]) == 2
        main_job(moved, "ben")
        production.process.terminate()
        assert production.process.wait() == 0
        assert not subprocess.run(["pgrep", "--session", str(production.process.pid)], capture_output=True).stdout


def test_the_first_start_prints_a_link_that_creates_the_admin_once(server, page):
    [link] = re.findall(r"http://\S+/link/\S+", server.log.read_text())
    page.goto(link)
    fields = {
        "organization_name": "Première École",
        "login": "Ada",
        "password1": "a long phrase 9",
        "password2": "a long phrase 9",
    }
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)
    page.click("main button.primary")
    page.wait_for_url("**/get-started/")
    assert page.goto(f"{server.url}/admin/").url.endswith("/admin/")
    assert page.goto(link).status == 404

    page.click("nav.site .who button")
    page.fill("[name=username]", "ADA")
    page.fill("[name=password]", fields["password1"])
    page.click("main button.primary")
    page.wait_for_url("**/collective/")


def test_the_secret_key_is_generated_for_its_owners_eyes(server):
    key = server.log.parent / "data" / "secret_key"
    assert len(key.read_text()) > 50 and stat.S_IMODE(key.stat().st_mode) == 0o600


def test_the_api_page_loads_nothing_from_elsewhere(server, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server.url}/api/v1/docs")
    page.get_by_text("Post Messages").wait_for()
    assert all(url.startswith((server.url, "data:")) for url in requested)


def test_ids_may_hold_slashes_percent_signs_and_accents(api):
    say(api, "auth0%2Fé%252F", "lena", "Hello")
    assert "auth0/é%2F" in [person["id"] for person in api.get("/users").json()["items"]]


def test_a_body_of_unknown_length_is_read(api):
    body = json.dumps({"timezone": "Europe/Paris"}).encode()
    assert api.put("/users/a", content=iter([body])).json()["timezone"] == "Europe/Paris"


def test_the_demo_goes_through_the_pipeline_and_prints_two_links(tmp_path):
    with ForkedServer(tmp_path, "--demo") as demo, httpx.Client(follow_redirects=True, trust_env=False) as browser:
        admin, member = re.findall(r"http://\S+/link/\S+", demo.log.read_text())
        for link, landing in ((member, "glasgow"), (admin, "Facts with consensus")):
            browser.get(link)
            assert landing in browser.post(link, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"]}).text
        api = demo.api(demo.run("createkey", "demo").split()[-1])
        assert len(api.get("/users").json()["items"]) == 21
        for event in ("promoted", "reinforced", "discrepancy", "invalidated", "profile_regenerated"):
            assert api.get("/trace", params={"event": event}).json()["items"], event


@pytest.mark.parametrize(
    "wrong",
    [
        {"COLLECTIVE_MEMORY_ENABLED": "maybe"},
        {"DATABASE_URL": "mysql://root:hunter2@localhost/db"},
        {"DATABASE_URL": "postgres://localhost:port/db"},
        {"DATABASE_URL": "postgres://root:hunter2@127.0.0.1:1/db"},
        {"REDIS_URL": "localhost:6379"},
        {"LLM_MODEL": "", "LLM_BASE_URL": "http://127.0.0.1:1/v1"},
        {"MEMORY_ADMIN_DATA_DIR": "/dev/null/data"},
        {"MEMORY_ADMIN_CACHE_MB": "lots"},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_wrong_setting_stops_start_up_with_one_line_that_names_it(tmp_path, wrong):
    done = subprocess.run(
        [COMMAND, "serve", "--port", "0"],
        env=product_environment(tmp_path) | wrong,
        capture_output=True,
        text=True,
        timeout=120,
    )
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and next(iter(wrong)) in line and "hunter2" not in line


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [COMMAND, "serve", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, env=product_environment(tmp_path), capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "--port" in done.stderr and "Traceback" not in done.stderr
