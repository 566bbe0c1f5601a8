from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="trial",
            name="stress",
            field=models.CharField(
                choices=[
                    ("plain", "Nothing made harder"),
                    ("reworded", "The request is worded differently"),
                    ("reshaped", "Tools answer in another layout"),
                    ("tool", "A tool fails once"),
                    ("outage", "Tools keep failing"),
                    ("provider", "The model is down"),
                    ("memory", "Its notes are damaged"),
                ],
                max_length=16,
            ),
        ),
    ]
