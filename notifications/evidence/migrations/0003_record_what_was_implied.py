"""0.1.0 kept no list of what it deleted, and no template's first name. Verification needs both."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from notifications.core.ids import new_id

# Where nobody was erased and no record was purged, what is missing has no excuse.
DELETIONS = """
    WITH done AS (
        SELECT EXISTS (SELECT FROM audit_auditevent WHERE action = 'erasure.requested') AS erasure,
            EXISTS (SELECT FROM audit_auditevent WHERE action = 'retention.purged_records') AS purge
    )
    INSERT INTO evidence_deletion (id, at) SELECT id, now() FROM (
        SELECT id FROM audit_auditevent event, done
        WHERE has_note AND NOT EXISTS (SELECT FROM vault_ciphertext WHERE id = event.id) AND (
            erasure OR purge AND CASE WHEN object_kind = 'notice' AND object_id ~ '^[0-9a-f-]{36}$'
                THEN NOT EXISTS (SELECT FROM ledger_notice WHERE id = object_id::uuid) END
        )
        UNION SELECT id FROM suppression_suppression item, done
        WHERE erasure AND NOT EXISTS (SELECT FROM vault_locker WHERE id = item.id)
    ) deleted
"""
UNNAMED = """
    SELECT key, name, now() FROM content_template
    WHERE EXISTS (SELECT FROM audit_auditevent WHERE object_id = key AND action = 'template.created')
        AND NOT EXISTS (SELECT FROM audit_auditevent WHERE object_id = key AND action ^@ 'template.' AND detail ? 'name')
"""


def record_names(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(UNNAMED)
        unnamed = cursor.fetchall()
    for key, name, now in unnamed:
        apps.get_model("audit", "AuditEvent").objects.create(
            id=new_id(now),
            at=now,
            actor_kind="system",
            actor_id="system",
            actor_name="Notice Ledger",
            action="template.named",
            object_kind="template",
            object_id=key,
            detail={"name": name},
            has_note=False,
        )


class Migration(migrations.Migration):
    dependencies = [
        ("evidence", "0002_deletion"),
        ("audit", "0001_initial"),
        ("suppression", "0001_initial"),
        ("ledger", "0001_initial"),
        ("vault", "0001_initial"),
    ]

    operations = [
        migrations.RunSQL(DELETIONS, migrations.RunSQL.noop),
        migrations.RunPython(record_names, migrations.RunPython.noop),
    ]
