from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("guards", "0004_from_files"),
    ]

    operations = [
        migrations.AlterField(
            model_name="guard",
            name="mode",
            field=models.CharField(
                choices=[
                    ("off", "Off"),
                    ("shadow", "Watch only"),
                    ("flag", "Flag"),
                    ("hold", "Hold"),
                    ("block", "Block"),
                ],
                default="shadow",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="hit",
            name="mode",
            field=models.CharField(
                choices=[
                    ("off", "Off"),
                    ("shadow", "Watch only"),
                    ("flag", "Flag"),
                    ("hold", "Hold"),
                    ("block", "Block"),
                ],
                max_length=16,
            ),
        ),
    ]
