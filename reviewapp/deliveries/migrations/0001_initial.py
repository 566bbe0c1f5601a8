import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import reviewapp.alerts.models
import reviewapp.deliveries.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(default=reviewapp.alerts.models.message_id, max_length=40)),
                (
                    "token",
                    models.CharField(default=reviewapp.deliveries.models.receipt_token, max_length=40, unique=True),
                ),
                ("channel", models.CharField(max_length=200)),
                ("text", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Not sent yet"),
                            ("sent", "Sent, not confirmed"),
                            ("confirmed", "Confirmed"),
                            ("failed", "Given up"),
                            ("cancelled", "Called back"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("confirm_by", models.DateTimeField(null=True)),
                ("wants_receipt", models.BooleanField(default=True)),
                ("overdue", models.BooleanField(default=False)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="runs.run"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="deliveries_due"
                    ),
                    models.Index(
                        condition=models.Q(("confirm_by__isnull", False)), fields=["confirm_by"], name="receipts_due"
                    ),
                    models.Index(condition=models.Q(("overdue", True)), fields=["id"], name="deliveries_overdue"),
                ],
            },
        ),
    ]
