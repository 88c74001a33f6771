from typing import Any

from django.db import migrations

from companions.language.characters import fold

SEARCHED = ("name", "login", "email", "user_id")


def fill(apps: Any, schema_editor: Any) -> None:
    people = apps.get_model("accounts", "Person").objects.using(schema_editor.connection.alias)
    everyone = list(people.only(*SEARCHED))
    for person in everyone:
        person.search_text = fold(" ".join(getattr(person, name) or "" for name in SEARCHED))
    people.bulk_update(everyone, ["search_text"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_organization_needs")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
