import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import reviewapp.alerts.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(db_index=False, max_length=40)),
                (
                    "use",
                    models.CharField(
                        choices=[
                            ("alerts", "Alerts"),
                            ("backup", "Alerts that fail elsewhere"),
                            ("outputs", "Outputs of jobs"),
                        ],
                        default="alerts",
                        max_length=16,
                    ),
                ),
                ("url", models.TextField()),
                ("label", models.CharField(max_length=100)),
                ("secret", models.CharField(blank=True, max_length=100)),
                ("worked_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("removed", models.BooleanField(default=False)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="channels",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(default=reviewapp.alerts.models.message_id, max_length=40)),
                ("kind", models.CharField(max_length=32)),
                ("subject", models.CharField(db_index=True, max_length=100)),
                ("title", models.CharField(max_length=300)),
                ("text", models.TextField()),
                ("url", models.TextField()),
                ("repeats", models.PositiveIntegerField(default=0)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("tried_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="alerts.channel",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="channel",
            constraint=models.UniqueConstraint(
                condition=models.Q(("removed", False)), fields=("project", "name"), name="one_channel_a_name"
            ),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["channel", "title", "tried_at"], name="alerts_aler_channel_bb5ac7_idx"),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(fields=("channel", "key"), name="an_alert_once_a_channel"),
        ),
    ]
