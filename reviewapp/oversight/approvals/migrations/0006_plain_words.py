from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0005_remembering"),
    ]

    operations = [
        migrations.AlterField(
            model_name="override",
            name="mode",
            field=models.CharField(
                choices=[("ask", "Every action needs approval"), ("stop", "Every action is stopped")], max_length=8
            ),
        ),
    ]
