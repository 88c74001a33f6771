from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="companion",
            name="confidential",
            field=models.BooleanField(default=False, verbose_name="confidential"),
        ),
        migrations.AddField(
            model_name="companion",
            name="fiction",
            field=models.BooleanField(default=False, verbose_name="for stories"),
        ),
        migrations.AddField(
            model_name="conversation",
            name="fiction",
            field=models.BooleanField(default=False),
        ),
    ]
