from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("content", "0001_initial"),
        ("ledger", "0002_statistics"),
    ]

    operations = [
        migrations.AddField(
            model_name="notice",
            name="tried_email",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="notice",
            name="tried_sms",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("state__in", ["queued", "sending"]), _negated=True),
                fields=["state", "channel", "notice"],
                name="attempt_by_outcome",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(condition=models.Q(("tried_email", True)), fields=["id"], name="email_notice"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("tried_email", True)),
                fields=["template", "id"],
                name="email_notice_by_template",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("tried_email", True), models.Q(("status", "pending"), _negated=True)),
                fields=["status", "id"],
                name="email_notice_by_status",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(condition=models.Q(("tried_sms", True)), fields=["id"], name="sms_notice"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("tried_sms", True)),
                fields=["template", "id"],
                name="sms_notice_by_template",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("tried_sms", True), models.Q(("status", "pending"), _negated=True)),
                fields=["status", "id"],
                name="sms_notice_by_status",
            ),
        ),
    ]
