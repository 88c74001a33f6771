"""Writes the fixtures beside it. Run it with the released commit f76465a: `manage.py shell <write.py`, on no data."""

import gzip
import json
import os
from pathlib import Path

from django.core.management import call_command

from companions.accounts.models import Person
from companions.conversations.cast import put_companion
from memory_admin.actions.organizations import create_organization
from tests.people import Someone, day, settle

call_command("migrate")
organization = create_organization("acme")
for slug, kind in {"lena": "companion", "marcus": "companion", "desk": "agent", "doc": "psychologist"}.items():
    put_companion(organization.pk, slug, name=slug.title(), kind=kind)
me = Someone(Person.objects.create(organization=organization, user_id="u-released"))
me.client.defaults["SERVER_NAME"] = "localhost"
me.say("lena", "I work as a glazier.", day(0))
me.agree("I love bebop.", 1)
me.say("lena", "I love figs, dates and plums", day(3))
me.talk("lena", "chat", ("lena", "Which town do you live in?"), ("user", "Tartu"), at=day(4))
me.say("lena", "I drive a Fiat.", day(5))
me.say("lena", "I drive a Volvo now.", day(6))
me.say("lena", "I'm allergic to sesame.", day(7))
me.forget("sesame")
me.say("doc", "I play the oboe.", day(8))
me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Walk daily", "consent": True})
me.call("POST", "/memories", {"text": "My name is Ottilie and I keep bees"})
settle()

folder = Path(os.environ["FIXTURES"])
call_command("backup", folder / "memory.sqlite3")
call_command("export", output=folder / "export.json", org="acme", user="u-released")
for name in ("memory.sqlite3", "export.json"):
    (folder / f"{name}.gz").write_bytes(gzip.compress((folder / name).read_bytes(), mtime=0))
    (folder / name).unlink()
(folder / "memories.json").write_text(json.dumps(me.memories(None), indent=1) + "\n")
