import django.contrib.postgres.fields
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Rules",
            fields=[
                ("version", models.IntegerField(primary_key=True, serialize=False)),
                (
                    "reasons",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None),
                ),
                ("proposed_at", models.DateTimeField()),
                ("event_id", models.UUIDField()),
                (
                    "proposed_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RulesDecision",
            fields=[
                (
                    "rules",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="decision",
                        serialize=False,
                        to="suppression.rules",
                    ),
                ),
                ("approved", models.BooleanField()),
                ("at", models.DateTimeField()),
                ("event_id", models.UUIDField()),
            ],
        ),
        migrations.CreateModel(
            name="Suppression",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("recipient_key", models.UUIDField()),
                ("channel", models.TextField()),
                ("reason", models.TextField()),
                ("scope", models.TextField(choices=[("all", "All"), ("optional", "Optional")])),
                ("created_at", models.DateTimeField()),
                ("notice_id", models.UUIDField(null=True)),
                ("observation_id", models.UUIDField(null=True)),
                ("import_id", models.UUIDField(null=True)),
                ("import_row", models.IntegerField(null=True)),
                ("as_of", models.DateTimeField(null=True)),
                ("added_by", models.TextField(blank=True, db_default="")),
                ("rules_version", models.IntegerField(db_default=1)),
                ("lifted_at", models.DateTimeField(null=True)),
                ("lifted_by", models.TextField(blank=True)),
                ("lift_note_id", models.UUIDField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["recipient_key"], name="suppression_by_recipient"),
                    models.Index(fields=["reason", "id"], name="suppression_by_reason"),
                    models.Index(fields=["channel", "id"], name="suppression_by_channel"),
                    models.Index(
                        fields=["reason", "channel", "id"], include=("lifted_at",), name="suppression_by_both"
                    ),
                    models.Index(
                        condition=models.Q(("import_id__isnull", False)),
                        fields=["import_id", "id"],
                        name="suppression_by_import",
                    ),
                    models.Index(
                        condition=models.Q(("lifted_at__isnull", False)),
                        fields=["id"],
                        name="suppression_lifted",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("lifted_at", None)),
                        fields=("recipient_key", "channel", "reason", "scope"),
                        name="one_active_suppression",
                    )
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="suppression",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="3c2501e28d9be358d201df15b190b050f4dbb4b3",
                    operation='UPDATE OF "recipient_key", "channel", "reason", "scope", "created_at", "notice_id", "observation_id", "import_id", "import_row", "as_of", "added_by", "rules_version"',
                    pgid="pgtrigger_frozen_columns_eaaaf",
                    table="suppression_suppression",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="suppression",
            trigger=pgtrigger.compiler.Trigger(
                name="lifted_for_good",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (OLD.lifted_at IS NOT NULL)",
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'A lift cannot be changed';",
                    hash="cc31994016872d42b425725ae636f116d2b0ad3a",
                    operation="UPDATE",
                    pgid="pgtrigger_lifted_for_good_600d4",
                    table="suppression_suppression",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="suppression",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="b8ea7377e2c6be448ab6765fd59796c09c3e6a74",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_01750",
                    table="suppression_suppression",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="rulesdecision",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="rules",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "reasons__contained_by",
                        [
                            "opt_out",
                            "complaint",
                            "invalid_recipient",
                            "provider_suppressed",
                            "policy_block",
                            "mailbox_full",
                            "unknown",
                        ],
                    ),
                    ("reasons__contains", ["opt_out"]),
                    ("version__gt", 1),
                ),
                name="rules_are_possible",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rules",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="97a05625cc0479ae1d38fad3d4daf2eddaf702a1",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_b10c3",
                    table="suppression_rules",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rules",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="488edd153b03dacc8e97104ccef08ac9dfbf0fdb",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_6ab6c",
                    table="suppression_rules",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rules",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="459d8cc10e705e74a10cf9a8afd642b24d2e314f",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_a033b",
                    table="suppression_rules",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rulesdecision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="7c2b6174bd75c44f8cfa541dca22a8c3d7ba73cc",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_32d6e",
                    table="suppression_rulesdecision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rulesdecision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="d6e723ae83d7227f8f787a707f9cfdd497bf7b03",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_e6020",
                    table="suppression_rulesdecision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rulesdecision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="46c4d874453ce3968953e87faa5534c844592615",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_7299b",
                    table="suppression_rulesdecision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="rulesdecision",
            trigger=pgtrigger.compiler.Trigger(
                name="approved_by_someone_else",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n                    IF NEW.approved AND NOT EXISTS (\n                        SELECT FROM suppression_rules\n                        WHERE version = NEW.rules_id AND proposed_by_id <> NEW.person_id\n                        AND version = (SELECT max(version) FROM suppression_rules)\n                    ) THEN\n                        RAISE integrity_constraint_violation\n                        USING MESSAGE = 'Only the latest proposal can be approved, and only by a second person';\n                    END IF;\n                    RETURN NEW;\n                ",
                    hash="c0ea01d696d6f6cc353c2b3b519e76c33acd9746",
                    operation="INSERT",
                    pgid="pgtrigger_approved_by_someone_else_71ec5",
                    table="suppression_rulesdecision",
                    when="BEFORE",
                ),
            ),
        ),
    ]
