import hmac
import secrets
from typing import Any

from django.db import migrations, models


def key_old_marks(apps: Any, schema_editor: Any) -> None:
    people, marks = apps.get_model("accounts", "Person").objects, apps.get_model("accounts", "DeletedId").objects
    database = schema_editor.connection.alias
    for person_id in list(marks.using(database).values_list("person_id", flat=True).distinct()):
        secret = secrets.token_hex(32)
        people.using(database).filter(pk=person_id).update(deletion_secrets=secret)
        theirs = list(marks.using(database).filter(person_id=person_id))
        for mark in theirs:
            mark.digest = hmac.digest(secret.encode(), mark.digest.encode(), "sha256").hex()
        marks.using(database).bulk_update(theirs, ["digest"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="person", name="deletion_secrets", field=models.TextField(blank=True, editable=False)
        ),
        migrations.RunPython(key_old_marks),
    ]
