"""0.1.0 kept no list of the rows that it erased or the files that it purged. Verification needs one."""

from django.db import migrations

# Where nobody was erased and no period was ever set, what is missing has no excuse.
DELETIONS = """
    INSERT INTO evidence_deletion (id, at) SELECT id, now() FROM (
        SELECT id FROM mailings_row item
        WHERE notice_id IS NULL AND standing <> 'repeat' AND NOT EXISTS (SELECT FROM vault_locker WHERE id = item.id)
            AND EXISTS (SELECT FROM audit_auditevent WHERE action = 'erasure.requested')
        UNION SELECT id FROM mailings_upload
        WHERE rows_missing AND EXISTS (SELECT FROM audit_auditevent WHERE action = 'retention.changed')
    ) deleted ON CONFLICT DO NOTHING
"""


class Migration(migrations.Migration):
    dependencies = [("mailings", "0005_rename_row"), ("evidence", "0003_record_what_was_implied")]

    operations = [migrations.RunSQL(DELETIONS, migrations.RunSQL.noop)]
