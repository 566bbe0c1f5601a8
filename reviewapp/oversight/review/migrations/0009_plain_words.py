from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0008_answers_and_groups"),
    ]

    operations = [
        migrations.AlterField(
            model_name="item",
            name="kind",
            field=models.CharField(
                choices=[
                    ("reported", "Reported by a user"),
                    ("disputed", "Reviewers disagree"),
                    ("flagged", "Flagged"),
                    ("failed", "Did not finish"),
                    ("integrity", "Health problem"),
                    ("undelivered", "Delivery unconfirmed"),
                    ("unchecked", "Could not check"),
                    ("routine", "Every answer is held"),
                    ("second", "Second review"),
                    ("sample", "Random sample"),
                    ("teaching", "Chosen to teach"),
                    ("suspected", "Now looks wrong"),
                ],
                max_length=16,
            ),
        ),
    ]
