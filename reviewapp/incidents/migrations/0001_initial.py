import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import reviewapp.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Incident",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job", models.CharField(blank=True, max_length=200)),
                ("title", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(choices=[("open", "Open"), ("closed", "Closed")], default="open", max_length=16),
                ),
                (
                    "failure_class",
                    models.CharField(
                        choices=[
                            ("A", "Environment quirk"),
                            ("B", "Wrong assumption"),
                            ("C", "Swallowed error"),
                            ("D", "Fabrication"),
                            ("E", "Omission or blind spot"),
                        ],
                        max_length=1,
                    ),
                ),
                (
                    "second_class",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("A", "Environment quirk"),
                            ("B", "Wrong assumption"),
                            ("C", "Swallowed error"),
                            ("D", "Fabrication"),
                            ("E", "Omission or blind spot"),
                        ],
                        max_length=1,
                    ),
                ),
                ("mast", reviewapp.core.fields.ExactJSONField(default=list)),
                (
                    "seam",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("tool_model", "Tool to model"),
                            ("model_tool", "Model to tool"),
                            ("model_user", "Model to user"),
                            ("provider", "Provider"),
                            ("memory", "Memory or context"),
                            ("hand_off", "Agent to agent"),
                            ("schedule", "Schedule"),
                            ("delivery", "Delivery"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "observer",
                    models.CharField(
                        choices=[
                            ("end_user", "An end user"),
                            ("reviewer", "A reviewer"),
                            ("sample", "A reviewer, in the random sample"),
                            ("detector", "A detector"),
                            ("guard", "A guard"),
                            ("other", "Something else"),
                        ],
                        max_length=16,
                    ),
                ),
                ("began_at", models.DateTimeField(null=True)),
                ("noticed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="incidents", to="accounts.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Occurrence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                ("length", models.PositiveIntegerField()),
                (
                    "observer",
                    models.CharField(
                        choices=[
                            ("end_user", "An end user"),
                            ("reviewer", "A reviewer"),
                            ("sample", "A reviewer, in the random sample"),
                            ("detector", "A detector"),
                            ("guard", "A guard"),
                            ("other", "Something else"),
                        ],
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "incident",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="occurrences", to="incidents.incident"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="occurrences", to="runs.run"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("incident", "run"), name="a_run_once_in_an_incident")],
            },
        ),
    ]
