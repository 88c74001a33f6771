"""Backup, restore and the move to PostgreSQL, with the commands that the manual gives."""

import json
import shutil
import subprocess

from tests.services import COMMAND, Server, binary, product_environment


def say(api, companion, text):
    body = {"conversation": companion, "companions": [companion], "messages": [{"role": "user", "text": text}]}
    api.post("/users/ana/messages", json=body, params={"wait": True}).raise_for_status()


def everything(api):
    export = {name: part for name, part in api.get("/users/ana/export").json().items() if name != "exported_at"}
    found = api.get("/users/ana/search", params={"q": "¿dónde vivo? Lisboa"}).json()
    return json.loads(json.dumps([export, found, api.get("/trace").json()]))


def test_a_backup_restores_moves_to_postgresql_and_is_backed_up_there(tmp_path, postgres, encoder):
    folders = {name: tmp_path / name for name in ("first", "restored", "moved")}
    for folder in folders.values():
        (folder / "data").mkdir(parents=True)
    backup = tmp_path / "backup.sqlite3"
    with Server(folders["first"]) as server:
        api = server.new_organization()
        say(api, "lena", "I live in Lisbon. I love jazz.")
        say(api, "marcus", "Vivo en Lisboa.")
        key, before = api.headers["Authorization"].split()[1], everything(api)
        server.run("backup", str(backup))
    assert before[1]["items"] and before[2]["items"]

    shutil.copy(backup, folders["restored"] / "data" / "memory.sqlite3")
    with Server(folders["restored"]) as server:
        assert everything(server.api(key)) == before

    first, second = postgres.new_database(), postgres.new_database()
    copy = [COMMAND, "copydb", str(backup)]
    environment = product_environment(folders["moved"] / "data", DATABASE_URL=first)
    subprocess.run(copy, env=environment, check=True, capture_output=True)
    assert b"in use already" in subprocess.run(copy, env=environment, capture_output=True).stderr
    dump = tmp_path / "memory.dump"
    subprocess.run([binary("pg_dump"), "--format=custom", f"--file={dump}", first], check=True)
    subprocess.run([binary("pg_restore"), "--no-owner", f"--dbname={second}", dump], check=True)
    with Server(folders["moved"], DATABASE_URL=second) as server:
        api = server.api(key)
        assert everything(api) == before
        say(api, "marcus", "I love jazz.")
        assert len(api.get("/users/ana/collective").json()["facts"]) == 2
