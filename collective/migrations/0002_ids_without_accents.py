from typing import Any

from django.db import migrations

from collective.search_keys import keys_for
from companions.language.characters import fold


def take_accents_off(apps: Any, schema_editor: Any) -> None:
    rollups = apps.get_model("collective", "PersonRollup").objects.using(schema_editor.connection.alias)
    for pk, user_id, agent_ids in list(rollups.values_list("pk", "user_id", "agent_ids")):
        if not user_id.isascii():
            rollups.filter(pk=pk).update(folded_id=fold(user_id), keys=keys_for(user_id, agent_ids))


class Migration(migrations.Migration):
    dependencies = [("collective", "0001_initial")]

    operations = [migrations.RunPython(take_accents_off, migrations.RunPython.noop)]
