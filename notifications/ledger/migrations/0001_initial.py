import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("content", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Control",
            fields=[
                ("provider", models.TextField(primary_key=True, serialize=False)),
                ("failures_in_a_row", models.IntegerField(db_default=0)),
                ("pace", models.IntegerField(db_default=20, default=20)),
                ("resumed_at", models.DateTimeField(null=True)),
                ("takes_over", models.BooleanField(db_default=True, default=True)),
                ("observing_since", models.DateTimeField(null=True)),
                ("enforced_since", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="HeldPriority",
            fields=[
                ("priority", models.SmallIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("key_hash", models.UUIDField(unique=True)),
                ("fingerprint", models.UUIDField()),
                ("created_at", models.DateTimeField()),
                ("actor_id", models.TextField()),
                ("actor_name", models.TextField()),
                ("locale", models.TextField()),
                ("time_zone", models.TextField()),
                ("priority", models.SmallIntegerField()),
                ("send_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("replaces_id", models.UUIDField(null=True)),
                ("follows_id", models.UUIDField(null=True)),
                ("email_key", models.UUIDField(null=True)),
                ("sms_key", models.UUIDField(null=True)),
                ("email_hash", models.BinaryField(null=True)),
                ("sms_hash", models.BinaryField(null=True)),
                ("reference_key", models.UUIDField(null=True)),
                ("recipient_id_key", models.UUIDField(null=True)),
                ("made_up", models.BooleanField()),
                ("is_test", models.BooleanField()),
                ("status", models.TextField()),
                ("stopped", models.TextField()),
                ("tried_email", models.BooleanField()),
                ("tried_sms", models.BooleanField()),
                (
                    "revision",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="content.revision",
                    ),
                ),
                (
                    "template",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="content.template",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("attempt_id", models.UUIDField(null=True)),
                ("at", models.DateTimeField()),
                ("act", models.TextField()),
                ("cause", models.TextField()),
                ("detail", models.JSONField()),
                ("actor_name", models.TextField()),
                ("note_id", models.UUIDField(null=True)),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="decisions",
                        to="ledger.notice",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("attempt_id", models.UUIDField(null=True)),
                ("cause", models.TextField()),
                ("provider", models.TextField()),
                ("opened_at", models.DateTimeField()),
                ("deadline", models.DateTimeField()),
                ("resolved_at", models.DateTimeField(null=True)),
                ("resolution", models.TextField()),
                ("resolved_by", models.TextField()),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="cases",
                        to="ledger.notice",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.SmallIntegerField()),
                ("channel", models.TextField()),
                ("why", models.TextField()),
                ("revision_id", models.BigIntegerField()),
                ("content_hash", models.BinaryField()),
                ("priority", models.SmallIntegerField()),
                ("created_at", models.DateTimeField()),
                ("provider", models.TextField(null=True)),
                ("proof", models.TextField()),
                ("sent_at", models.DateTimeField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("external_id", models.TextField(null=True)),
                ("state", models.TextField()),
                ("seen", models.SmallIntegerField()),
                ("reason", models.TextField()),
                ("step", models.SmallIntegerField()),
                ("owed_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("alarm_at", models.DateTimeField(null=True)),
                ("decided", models.TextField()),
                ("steer", models.TextField(db_default="")),
                (
                    "notice",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="attempts",
                        to="ledger.notice",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("attempt_id", models.UUIDField()),
                ("at", models.DateTimeField()),
                ("source", models.TextField()),
                ("answer", models.TextField()),
                ("state", models.TextField()),
                ("reason", models.TextField()),
                ("external_id", models.TextField()),
                ("provider_time", models.DateTimeField(null=True)),
                ("status", models.TextField()),
                ("code", models.TextField()),
                ("weak", models.BooleanField()),
                ("inferred", models.BooleanField()),
                ("raw_hash", models.UUIDField(null=True)),
                (
                    "notice",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="observations",
                        to="ledger.notice",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider", models.TextField()),
                ("call", models.TextField()),
                ("room", models.FloatField()),
                ("at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("provider", "call"), name="one_pace_for_a_call")
                ],
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider", models.TextField()),
                ("call", models.TextField()),
                ("cause", models.TextField()),
                ("until", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("provider", "call"), name="one_pause_for_a_call")
                ],
            },
        ),
        migrations.CreateModel(
            name="Route",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("channel", models.TextField()),
                ("provider", models.TextField()),
                ("only", models.BooleanField()),
                (
                    "template",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="content.template",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stoppage",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("provider", models.TextField()),
                (
                    "cause",
                    models.TextField(
                        choices=[
                            ("by_person", "By Person"),
                            ("account_refused", "Account Refused"),
                            ("failing", "Failing"),
                        ]
                    ),
                ),
                ("since", models.DateTimeField()),
                ("by", models.TextField()),
                ("probe_at", models.DateTimeField(null=True)),
                ("probed", models.BooleanField(default=False)),
                ("ended_at", models.DateTimeField(null=True)),
                ("ended_by", models.TextField()),
                ("end_event_id", models.UUIDField(null=True)),
                (
                    "template",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="content.template",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(fields=["status", "id"], name="notice_by_status"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(fields=["template", "id"], name="notice_by_template"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("status", "pending"), _negated=True),
                fields=["status", "template", "id"],
                name="notice_by_outcome",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("email_key__isnull", False)),
                fields=["email_key", "id"],
                name="notice_by_email_key",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("sms_key__isnull", False)),
                fields=["sms_key", "id"],
                name="notice_by_sms_key",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("reference_key__isnull", False)),
                fields=["reference_key", "id"],
                name="notice_by_reference_key",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("recipient_id_key__isnull", False)),
                fields=["recipient_id_key", "id"],
                name="notice_by_recipient_id_key",
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("follows_id__isnull", False)),
                fields=["follows_id", "id"],
                name="notice_by_follows_id",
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
        pgtrigger.migrations.AddTrigger(
            model_name="notice",
            trigger=pgtrigger.compiler.Trigger(
                name="intent_is_frozen",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'Only the status of a notice can change';",
                    hash="73b546bf8dd17fbe9829ce0f6e05fdc7f936e9bd",
                    operation='UPDATE OF "id", "key_hash", "fingerprint", "template_id", "revision_id", "created_at", "actor_id", "actor_name", "locale", "time_zone", "priority", "send_at", "expires_at", "replaces_id", "email_key", "sms_key", "email_hash", "sms_hash", "reference_key", "recipient_id_key", "follows_id", "made_up", "is_test"',
                    pgid="pgtrigger_intent_is_frozen_f88d3",
                    table="ledger_notice",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="notice",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="0f4e70dcad40741ef2d0821356f7b6db388b5895",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_76854",
                    table="ledger_notice",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                condition=models.Q(("act", "only_shown")), fields=["id"], name="decision_only_shown"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="decision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="43fd9470a43e69b2dcac91fad8263f0ee7fac8c1",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_7ae18",
                    table="ledger_decision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="decision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="ec67e1619a956cbacd2a74f62f8ad2fc527777a2",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_f857b",
                    table="ledger_decision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="decision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="aac4c4d3fd35172328e5f3333c0a0970ef318098",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_d9992",
                    table="ledger_decision",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(condition=models.Q(("resolved_at", None)), fields=["id"], name="case_open"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("resolved_at", None)), fields=["deadline", "id"], name="case_by_deadline"
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                condition=models.Q(("resolved_at", None)),
                fields=("notice", "attempt_id", "cause"),
                name="one_open_case",
                nulls_distinct=False,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="case",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="6322098e99aec3785edeae49313ca0e9b8c4865c",
                    operation='UPDATE OF "id", "notice_id", "attempt_id", "cause", "opened_at"',
                    pgid="pgtrigger_frozen_columns_773be",
                    table="ledger_case",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="case",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="095c94f6893256bc1b75b9ccf477edb02972d0df",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_f6045",
                    table="ledger_case",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False), ("provider__isnull", True)),
                fields=["channel", "priority", "revision_id", "steer", "due_at"],
                name="attempt_to_send",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("state", "submission_unknown")),
                fields=["provider"],
                name="attempt_unknown",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False), ("provider__isnull", False)),
                fields=["provider", "due_at"],
                name="attempt_to_check",
            ),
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
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("alarm_at__isnull", False)), fields=["alarm_at"], name="attempt_alarm"
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("notice", "number"), name="one_successor"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["queued", "sending"])),
                fields=("notice",),
                name="one_live_attempt",
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id__isnull", False)),
                fields=("external_id", "provider"),
                name="one_attempt_for_a_provider_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "state__in",
                        [
                            "queued",
                            "sending",
                            "submission_unknown",
                            "accepted",
                            "transient_failure",
                            "delivered",
                            "permanent_failure",
                            "cancelled",
                        ],
                    )
                ),
                name="known_state",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="a174684bebc91d56b27ee1e8f849dd2e764dab23",
                    operation='UPDATE OF "id", "notice_id", "number", "channel", "why", "revision_id", "content_hash", "priority", "created_at"',
                    pgid="pgtrigger_frozen_columns_74c05",
                    table="ledger_attempt",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="state_only_rises",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state <> 'queued' AND NOT coalesce(array_position(ARRAY['queued', 'sending', 'submission_unknown', 'accepted', 'transient_failure', 'delivered', 'permanent_failure'], NEW.state) > array_position(ARRAY['queued', 'sending', 'submission_unknown', 'accepted', 'transient_failure', 'delivered', 'permanent_failure'], OLD.state), false))",
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'The state of an attempt only rises, and only a queued attempt is cancelled';",
                    hash="5bad086d8c72fcd99591c99dd1bca3d9a1df010b",
                    operation="UPDATE",
                    pgid="pgtrigger_state_only_rises_43b7b",
                    table="ledger_attempt",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="submitted_once",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN ((OLD.sent_at IS NOT NULL AND (OLD.sent_at, OLD.provider) IS DISTINCT FROM (NEW.sent_at, NEW.provider)) OR (OLD.external_id IS NOT NULL AND OLD.external_id IS DISTINCT FROM NEW.external_id))",
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'An attempt keeps its provider, time of submission and provider id';",
                    hash="6ea7c3c6746b429cf1006077ddc363d66f60dc88",
                    operation="UPDATE",
                    pgid="pgtrigger_submitted_once_fd067",
                    table="ledger_attempt",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="ce74950741c711caa92127a638e5603d18853045",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_89de3",
                    table="ledger_attempt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="observation",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="dfb972115b06491458804f57d820222418b4ea92",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_757fd",
                    table="ledger_observation",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="observation",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="340fe0793416f6ef5e31ccc9d498042b2f0a1ce2",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_4c1e9",
                    table="ledger_observation",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="observation",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="ffb4c641f208896293d05675b9cd9c417c817163",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_c12a6",
                    table="ledger_observation",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="route",
            constraint=models.UniqueConstraint(fields=("template", "channel"), name="one_route"),
        ),
        migrations.AddIndex(
            model_name="stoppage",
            index=models.Index(fields=["ended_at"], name="stoppage_by_end"),
        ),
        migrations.AddConstraint(
            model_name="stoppage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)),
                fields=("provider", "template", "cause"),
                name="one_open_stoppage",
                nulls_distinct=False,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="stoppage",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="382518d11467d184b201a248838c1336d2cedf36",
                    operation='UPDATE OF "id", "provider", "template_id", "cause", "since", "by"',
                    pgid="pgtrigger_frozen_columns_92919",
                    table="ledger_stoppage",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="stoppage",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="f1c65fce6adb3365687e4321a8c484270c50aeda",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_8ef17",
                    table="ledger_stoppage",
                    when="BEFORE",
                ),
            ),
        ),
    ]
