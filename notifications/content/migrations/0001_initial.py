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
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document_json", models.TextField()),
                (
                    "editor_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
                ("number", models.IntegerField()),
                ("hash", models.TextField()),
                ("approvals_needed", models.SmallIntegerField(default=1)),
                ("summary", models.TextField(blank=True)),
                ("submitted_at", models.DateTimeField()),
                (
                    "submitted_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Template",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.SlugField(max_length=64, unique=True)),
                ("name", models.CharField(max_length=150)),
                (
                    "released",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="content.revision",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="revision",
            name="template",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="revisions", to="content.template"
            ),
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document_json", models.TextField()),
                (
                    "editor_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
                ("version", models.IntegerField(default=1)),
                ("saved_at", models.DateTimeField()),
                (
                    "saved_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "template",
                    models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to="content.template"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Signature",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision_hash", models.TextField()),
                ("name", models.TextField()),
                (
                    "meaning",
                    models.TextField(
                        choices=[
                            ("approved", "Approved"),
                            ("changes_requested", "Changes Requested"),
                            ("rejected", "Rejected"),
                        ]
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                ("at", models.DateTimeField()),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="signatures",
                        to="content.revision",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("revision", "person"), name="one_signature_each")
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="signature",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="12147a78499eb4e070a75314f838d15717393541",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_20f22",
                    table="content_signature",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="signature",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="5937bacf05b2b09f29726689ada400bc37d44834",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_312a7",
                    table="content_signature",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="signature",
            trigger=pgtrigger.compiler.Trigger(
                name="signed_by_someone_else",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n                    IF NOT EXISTS (\n                        SELECT FROM content_revision\n                        WHERE id = NEW.revision_id AND hash = NEW.revision_hash\n                        AND NEW.person_id <> ALL(editor_ids) AND NEW.person_id <> submitted_by_id\n                    ) THEN\n                        RAISE integrity_constraint_violation USING MESSAGE = 'A signature needs the right hash and someone who did not change the revision';\n                    END IF;\n                    RETURN NEW;\n                ",
                    hash="80735065de507cb555ffbf5904be67bae65fe2bd",
                    operation="INSERT",
                    pgid="pgtrigger_signed_by_someone_else_317f5",
                    table="content_signature",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="template",
            trigger=pgtrigger.compiler.Trigger(
                name="frozen_columns",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This column is part of the record and cannot be changed';",
                    hash="a15af7c283153077365aca06e1f1d456a9e93c2b",
                    operation='UPDATE OF "key"',
                    pgid="pgtrigger_frozen_columns_9a57b",
                    table="content_template",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="template",
            trigger=pgtrigger.compiler.Trigger(
                name="only_approved_is_released",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (NEW.released_id IS NOT NULL)",
                    func="\n                    IF NOT EXISTS (\n                        SELECT FROM content_revision revision\n                        JOIN content_signature signature ON signature.revision_id = revision.id\n                        WHERE revision.id = NEW.released_id AND revision.template_id = NEW.id\n                        GROUP BY revision.id\n                        HAVING bool_and(signature.meaning = 'approved') AND count(*) >= revision.approvals_needed\n                    ) THEN\n                        RAISE integrity_constraint_violation USING MESSAGE = 'Only an approved revision of this template can be released';\n                    END IF;\n                    RETURN NEW;\n                ",
                    hash="6a691b5aac494ca4777086f034d106ae896702a8",
                    operation='INSERT OR UPDATE OF "released_id"',
                    pgid="pgtrigger_only_approved_is_released_554bc",
                    table="content_template",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                fields=("template", "number"), name="one_revision_for_a_number"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="revision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="7123009420a06b6ed104fa2506f156550602eb67",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_1cd0d",
                    table="content_revision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="revision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="5f5ffd4d8e8c1453f6a0f6f40163a6179cba8823",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_c7e13",
                    table="content_revision",
                    when="BEFORE",
                ),
            ),
        ),
    ]
