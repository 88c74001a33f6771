import json

import pytest
from django.core.management import CommandError, call_command

from tests.export_samples import as_json, chatgpt, zipped
from tests.services import Server, eventually


def test_the_commands_move_a_history_in_and_out(organization, tmp_path, capsys):
    history, export = tmp_path / "history.zip", tmp_path / "export.json"
    history.write_bytes(zipped({"conversations.json": as_json([chatgpt("c", "I live in Porto.", "")])}))
    call_command("import", history, "--org=acme", "--user=ana", "--companion=lena")
    assert capsys.readouterr().out.splitlines() == [
        "Read as chatgpt. New conversations: 1, messages: 1, attachments: 0, memories: 0",
        "Memories learnt: 1",
        "Skipped: No text (1)",
    ]
    call_command("export", "--org=acme", "--user=ana", f"--output={export}")
    assert "Porto" in json.loads(export.read_text())["memories"][0]["text"]
    assert export.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("name", "org", "cause"),
    [("missing", "acme", "No such file"), ("bad", "nowhere", "no organization"), ("bad", "acme", "line 2.*cells")],
)
def test_the_import_command_names_what_is_wrong(organization, tmp_path, name, org, cause):
    (tmp_path / "bad").write_text("role,text\nuser,One, two\n")
    with pytest.raises(CommandError, match=f"(?i){cause}"):
        call_command("import", tmp_path / name, f"--org={org}", "--user=ana", "--companion=lena")


def test_an_import_resumes_after_the_server_is_killed(tmp_path, encoder):
    history = as_json([chatgpt(f"c{number}", "ok") for number in range(80)])
    with Server(tmp_path) as server:
        api = server.new_organization()
        job = api.post("/users/ana/imports", params={"companion": "lena"}, content=history).json()["id"]

        def report():
            return api.get(f"/users/ana/imports/{job}").json()

        eventually(lambda: report()["messages"])
        server.kill()
        server.start()
        eventually(lambda: report()["state"] == "done")
        assert (report()["conversations"], report()["messages"], report()["skipped"]) == (80, 80, [])
        assert len(api.get("/users/ana/export").json()["messages"]) == 80
        eventually(lambda: not list(tmp_path.glob("data/imports/*/*")))
