from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0003_stories_and_stems"),
    ]

    operations = [
        migrations.AddField(
            model_name="message",
            name="tells_a_change",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
