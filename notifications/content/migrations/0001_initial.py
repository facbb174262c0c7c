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
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("text", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="comments",
                        to="content.revision",
                    ),
                ),
            ],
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
                ("tie", models.TextField(blank=True, db_default="")),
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
                ("scheduled_at", models.DateTimeField(null=True)),
                ("retired_at", models.DateTimeField(null=True)),
                ("built_in", models.BooleanField(default=False)),
                (
                    "released",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="content.revision",
                    ),
                ),
                (
                    "scheduled",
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
            name="Withdrawal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("note_id", models.UUIDField()),
                ("at", models.DateTimeField()),
                (
                    "revision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="withdrawal",
                        to="content.revision",
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="comment",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="f05270e529e7d4b106f73542540ff45867bafeee",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_136ae",
                    table="content_comment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="comment",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="31fdf48017081132b1b981317f6614498346be7b",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_25527",
                    table="content_comment",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="comment",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="2ac3d304ac0edcda15ab8c4d25a415193029be76",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_175bb",
                    table="content_comment",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="signature",
            constraint=models.UniqueConstraint(fields=("revision", "person"), name="one_signature_each"),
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
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="63d0670beba54b8d56dd54be57401d5d9dea39dc",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_23e99",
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
                    func="IF NOT EXISTS (SELECT FROM content_revision WHERE id = NEW.revision_id AND hash = NEW.revision_hash AND NEW.person_id <> ALL(editor_ids) AND NEW.person_id <> submitted_by_id) THEN RAISE integrity_constraint_violation USING MESSAGE = 'A signature needs the right hash and someone who did not change the revision'; END IF; RETURN NEW;",
                    hash="45c177846822db420878efb000fedea0f7fb4769",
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
                    hash="817413f7f59b82b26d7dfdedde08e20e54cb566b",
                    operation='UPDATE OF "key"',
                    pgid="pgtrigger_frozen_columns_9a57b",
                    table="content_template",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="template",
            trigger=pgtrigger.compiler.Trigger(
                name="only_approved_is_released",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (NEW.released_id IS NOT NULL)",
                    func="\n            IF NOT EXISTS (\n                SELECT FROM content_revision revision\n                LEFT JOIN content_signature signature ON signature.revision_id = revision.id\n                WHERE revision.id = NEW.released_id AND revision.template_id = NEW.id\n                GROUP BY revision.id\n                HAVING bool_and(signature.meaning = 'approved') IS NOT FALSE\n                    AND count(signature.id) >= revision.approvals_needed\n            ) THEN\n                RAISE integrity_constraint_violation USING MESSAGE = 'Only an approved revision of this template can be released';\n            END IF;\n            IF EXISTS (SELECT FROM content_withdrawal WHERE revision_id = NEW.released_id) THEN\n                RAISE integrity_constraint_violation USING MESSAGE = 'A withdrawn revision cannot be released';\n            END IF;\n            RETURN NEW;\n        ",
                    hash="90c7a17f4d9621f27d4b9942ffa6c4c5c5156b37",
                    operation='INSERT OR UPDATE OF "released_id"',
                    pgid="pgtrigger_only_approved_is_released_554bc",
                    table="content_template",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="template",
            trigger=pgtrigger.compiler.Trigger(
                name="only_approved_is_scheduled",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (NEW.scheduled_id IS NOT NULL)",
                    func="\n            IF NOT EXISTS (\n                SELECT FROM content_revision revision\n                LEFT JOIN content_signature signature ON signature.revision_id = revision.id\n                WHERE revision.id = NEW.scheduled_id AND revision.template_id = NEW.id\n                GROUP BY revision.id\n                HAVING bool_and(signature.meaning = 'approved') IS NOT FALSE\n                    AND count(signature.id) >= revision.approvals_needed\n            ) THEN\n                RAISE integrity_constraint_violation USING MESSAGE = 'Only an approved revision of this template can be released';\n            END IF;\n            IF EXISTS (SELECT FROM content_withdrawal WHERE revision_id = NEW.scheduled_id) THEN\n                RAISE integrity_constraint_violation USING MESSAGE = 'A withdrawn revision cannot be released';\n            END IF;\n            RETURN NEW;\n        ",
                    hash="cfdfb8cada8742c1cec014245bab67479a7a5877",
                    operation='INSERT OR UPDATE OF "scheduled_id"',
                    pgid="pgtrigger_only_approved_is_scheduled_20063",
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
        pgtrigger.migrations.AddTrigger(
            model_name="revision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="cfccbf06335987ae19b11e0ef68f36175eef1d79",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_af830",
                    table="content_revision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="revision",
            trigger=pgtrigger.compiler.Trigger(
                name="approval_is_needed",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="IF NEW.approvals_needed < 1 AND NOT EXISTS (SELECT FROM accounts_instance WHERE is_test) THEN RAISE integrity_constraint_violation USING MESSAGE = 'Only a test instance can do without approval'; END IF; RETURN NEW;",
                    hash="db353d74323c6746d512ffa59b94785002527429",
                    operation="INSERT",
                    pgid="pgtrigger_approval_is_needed_a91ba",
                    table="content_revision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="withdrawal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_updated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be changed';",
                    hash="2574fe630e7c6386d968c978e50fb94ac9708859",
                    operation="UPDATE",
                    pgid="pgtrigger_never_updated_a40cc",
                    table="content_withdrawal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="withdrawal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This row is part of the record and cannot be deleted';",
                    hash="276864eab4e2dc897c1bc54b77f54337ec2875d8",
                    operation="DELETE",
                    pgid="pgtrigger_never_deleted_d6b6d",
                    table="content_withdrawal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="withdrawal",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE integrity_constraint_violation USING MESSAGE = 'This table is part of the record';",
                    hash="7ae16733e85e595d5d5647a620afe7072caa3199",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_e2ce0",
                    table="content_withdrawal",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="withdrawal",
            trigger=pgtrigger.compiler.Trigger(
                name="no_longer_released",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="IF EXISTS (SELECT FROM content_template WHERE NEW.revision_id IN (released_id, scheduled_id)) THEN RAISE integrity_constraint_violation USING MESSAGE = 'A revision cannot be both released and withdrawn'; END IF; RETURN NEW;",
                    hash="cb538c8f85fabf69d40dfdd7cae7b2b2a56ef62e",
                    operation="INSERT",
                    pgid="pgtrigger_no_longer_released_04bbb",
                    table="content_withdrawal",
                    when="BEFORE",
                ),
            ),
        ),
    ]
