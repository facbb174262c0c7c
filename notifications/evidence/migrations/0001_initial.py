import django.contrib.postgres.fields
import django.contrib.postgres.fields.ranges
import django.contrib.postgres.indexes
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("content", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Gap",
            fields=[
                ("seal_number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("ids", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("voucher", models.UUIDField()),
            ],
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "scope",
                    models.TextField(
                        choices=[
                            ("recipient", "A recipient"),
                            ("notice", "One notice"),
                            ("template", "A template"),
                            ("everything", "Everything"),
                        ]
                    ),
                ),
                ("target", models.TextField()),
                ("placed_at", models.DateTimeField()),
                ("placed_by", models.TextField()),
                ("event_id", models.UUIDField()),
                ("released_at", models.DateTimeField(null=True)),
                ("released_by", models.TextField(default="")),
                ("last_stopped_purge_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Period",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content_days", models.IntegerField(null=True)),
                ("record_days", models.IntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Removal",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("notice_id", models.UUIDField(db_index=True)),
                ("at", models.DateTimeField()),
                ("cause", models.TextField(choices=[("retention", "Retention"), ("erasure", "Erasure")])),
            ],
        ),
        migrations.CreateModel(
            name="Seal",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("statement", models.TextField()),
                ("signature", models.TextField()),
                ("kind", models.TextField()),
                ("ids", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
                ("leaves", models.BinaryField()),
                ("span", django.contrib.postgres.fields.ranges.DateTimeRangeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Sweep",
            fields=[
                (
                    "template",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="content.template",
                    ),
                ),
                ("done_until", models.UUIDField()),
                (
                    "skipped",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, size=None
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("actor_name", models.TextField()),
                ("seals", models.BigIntegerField()),
                ("rows", models.BigIntegerField()),
                ("problem_count", models.BigIntegerField()),
                ("problems", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Waiting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField()),
                ("ids", django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None)),
            ],
        ),
        migrations.CreateModel(
            name="WebhookProgress",
            fields=[
                ("receiver", models.UUIDField(primary_key=True, serialize=False)),
                ("seal_number", models.BigIntegerField(default=0)),
                ("fault", models.TextField(default="")),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="hold",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="4fd1d3d2a60f8e37376e8e81bfc2303efbfe196c",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_b36f7",
                    table="evidence_hold",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="period",
            name="template",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="content.template",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="removal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="deea1b9c2c87668ad0d133e1cf3ec666d68848bc",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_1b043",
                    table="evidence_removal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="removal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="c29521f8cb510ecf1f6a45d9e792a0ee22e6d4a5",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_698f9",
                    table="evidence_removal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="removal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="dbf834461ca4e5890bf9d411196296d022f7ec16",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_3bb69",
                    table="evidence_removal",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="seal",
            index=django.contrib.postgres.indexes.GistIndex(fields=["span"], name="seal_by_span"),
        ),
        migrations.AddIndex(
            model_name="seal",
            index=models.Index(fields=["kind", "number"], name="seal_by_kind"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="seal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="4e4eac1c0a36b7b8f6e854e2b916cdd53cd80339",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_751c2",
                    table="evidence_seal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="seal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="2fda8d0f638bd4c4d4277a3f8c4a0f85e10ab9bf",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_9c83d",
                    table="evidence_seal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="seal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="9c37f53d1a9d8e726c1575d66a31a370ef7ca922",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_cdfee",
                    table="evidence_seal",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="period",
            constraint=models.UniqueConstraint(fields=("template",), name="one_period", nulls_distinct=False),
        ),
    ]
