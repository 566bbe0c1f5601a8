from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("incidents", "0003_wrong_action_and_no_class"),
    ]

    operations = [
        migrations.AlterField(
            model_name="incident",
            name="seam",
            field=models.CharField(
                blank=True,
                choices=[
                    ("tool_model", "Between a tool and the agent"),
                    ("model_tool", "In what the agent sent to a tool"),
                    ("model_user", "In what the agent told the user"),
                    ("provider", "At the model’s provider"),
                    ("memory", "In its memory or background"),
                    ("hand_off", "Between two agents"),
                    ("schedule", "In the schedule"),
                    ("delivery", "In the delivery"),
                ],
                max_length=16,
            ),
        ),
    ]
