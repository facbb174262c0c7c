from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inbox", "0001_initial"),
        ("suppression", "0002_every_ground"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="keyword",
            name="suppressed_at",
        ),
        migrations.AddField(
            model_name="arrival",
            name="channel",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="arrival",
            name="review_reason",
            field=models.TextField(
                blank=True,
                choices=[
                    ("words", "It may ask to stop"),
                    ("sender", "Its sender's address cannot be used"),
                    ("unreadable", "It could not be read, and may be a reply"),
                    ("unconfirmed", "It asks to stop, but nothing shows that it came from a recipient"),
                    ("fault", "It may ask to stop, and applying it kept failing"),
                    ("channel", "Its sender is suppressed, but it may ask to stop another channel too"),
                    ("lifted", "It asks to stop, but was sent before a suppression was lifted"),
                ],
                db_default="",
            ),
        ),
        migrations.AddField(
            model_name="arrival",
            name="recipient_key",
            field=models.UUIDField(null=True),
        ),
        migrations.CreateModel(
            name="PendingUpgrade",
            fields=[("name", models.TextField(primary_key=True, serialize=False))],
        ),
        migrations.RunSQL(
            "INSERT INTO inbox_pendingupgrade SELECT 'lost requests'"
            " WHERE EXISTS (SELECT FROM inbox_arrival) OR EXISTS (SELECT FROM suppression_suppression)",
            migrations.RunSQL.noop,
        ),
        migrations.AlterField(
            model_name="arrival",
            name="fate",
            field=models.TextField(
                choices=[
                    ("waiting", "Waiting"),
                    ("unmatched", "Matches no attempt"),
                    ("unreadable", "Could not be read"),
                    ("applied", "Applied"),
                    ("honoured", "Recipient's wish recorded"),
                    ("ignored", "Nothing to apply"),
                    ("overtaken", "Not applied: a later request or a lift stands"),
                    ("still_suppressed", "START noted, but another ground still suppresses"),
                    ("review", "Waits for a person"),
                    ("dismissed", "Dismissed by a person"),
                ]
            ),
        ),
        # New names in Python only. The tables and columns keep theirs.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("arrival", "inbox_arrival"),
                migrations.RenameModel("Arrival", "InboundEvent"),
                migrations.AlterModelTable("bookmark", "inbox_bookmark"),
                migrations.RenameModel("Bookmark", "FeedCursor"),
                migrations.RenameField("keyword", "wish", "preference"),
                migrations.AlterField("keyword", "preference", models.TextField(db_column="wish")),
            ]
        ),
    ]
