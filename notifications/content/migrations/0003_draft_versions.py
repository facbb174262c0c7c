import hashlib

import django.contrib.postgres.fields
import django.db.models.deletion
import orjson
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def start_histories(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A draft that exists already becomes the first version of its history."""
    for draft in apps.get_model("content", "Draft").objects.iterator():
        canonical = orjson.dumps(orjson.loads(draft.document_json), option=orjson.OPT_SORT_KEYS)
        apps.get_model("content", "DraftVersion").objects.create(
            template_id=draft.template_id,
            number=draft.version,
            document_json=draft.document_json,
            hash=hashlib.sha256(canonical).hexdigest(),
            editor_ids=draft.editor_ids,
            saved_by_id=draft.saved_by_id,
            saved_at=draft.saved_at,
        )


class Migration(migrations.Migration):
    dependencies = [
        ("content", "0002_proofs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="DraftVersion",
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
                ("previous_hash", models.TextField()),
                ("changed_paths", models.JSONField(default=list)),
                ("restored_number", models.IntegerField(null=True)),
                ("saved_at", models.DateTimeField()),
                (
                    "revision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="content.revision",
                    ),
                ),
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
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="draft_versions",
                        to="content.template",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("template", "number"), name="one_draft_version_for_a_number"
                    )
                ],
            },
        ),
        migrations.RunPython(start_histories, migrations.RunPython.noop),
    ]
