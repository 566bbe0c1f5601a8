from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("integrity", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="check",
            name="kind",
            field=models.CharField(
                choices=[
                    ("missed", "Scheduled runs"),
                    ("stuck", "Stuck runs"),
                    ("quiet", "Silent agent"),
                    ("unchanged", "Same answer each time"),
                    ("empty", "Empty results"),
                    ("tools", "Changed or broken tools"),
                    ("fallback", "Spare model in use"),
                    ("queue", "Waiting reviews"),
                    ("delivery", "Delivery"),
                    ("drift", "Drift in its runs"),
                    ("workers", "Background work"),
                    ("channels", "Channels"),
                    ("spend", "Spending"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="check",
            name="status",
            field=models.CharField(
                choices=[("pass", "OK"), ("warn", "Warning"), ("fail", "Problem")], default="pass", max_length=8
            ),
        ),
    ]
