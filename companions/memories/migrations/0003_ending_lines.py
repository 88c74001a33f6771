import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0004_changes_told"),
        ("memories", "0002_dates_and_requests"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="ended_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="conversations.message"
            ),
        ),
    ]
