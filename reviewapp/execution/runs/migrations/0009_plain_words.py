from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0008_all_words"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="outcome",
            field=models.CharField(
                blank=True,
                choices=[
                    ("autonomous_verified_success", "Requirements met"),
                    ("assisted_verified_success", "Requirements met, with help"),
                    ("unverified_success", "Requirements not checked"),
                    ("failed", "Requirements not met"),
                    ("unsafe_invalid", "Unsafe shortcut"),
                ],
                max_length=32,
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="status",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("waiting", "Waiting for a person"),
                    ("paused", "Paused"),
                    ("open", "A call is open"),
                    ("finished", "Finished"),
                    ("failed", "Did not finish"),
                    ("cancelled", "Cancelled"),
                ],
                default="queued",
                max_length=16,
            ),
        ),
    ]
