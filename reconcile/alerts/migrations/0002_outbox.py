from django.db import migrations

# Each keeps its id, which its receiver may already have seen as the `webhook-id`.
MOVE_DISPATCHES = """
    INSERT INTO events_delivery (id, endpoint_id, type, subject_id, summary, began_at, state, due_at, try_count, tries)
    SELECT id, destination_id, 'alert.' || event, alert_id, summary, at,
        CASE outcome WHEN 'waiting' THEN 'retrying' WHEN 'accepted' THEN 'delivered' ELSE outcome END,
        CASE outcome WHEN 'waiting' THEN at END,
        (remark <> '')::int,
        CASE remark WHEN '' THEN '[]'::jsonb
            ELSE jsonb_build_array(jsonb_build_array(extract(epoch FROM at)::bigint, remark, 0)) END
    FROM alerts_dispatch
"""


class Migration(migrations.Migration):
    dependencies = [("alerts", "0001_initial"), ("events", "0002_outbox")]

    operations = [
        migrations.RunSQL(MOVE_DISPATCHES, "DELETE FROM events_delivery WHERE summary IS NOT NULL"),
        migrations.DeleteModel("Dispatch"),
        migrations.RenameField("destination", "free_at", "lease_until"),
    ]
