from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("vault", "0002_storage")]

    # Only the names in Python change. Each table and column is first pinned to the name that it has.
    operations = [
        migrations.AlterModelTable("Locker", "vault_locker"),
        migrations.AlterField("Locker", "label", models.BinaryField(db_column="label")),
        migrations.AlterField("Ciphertext", "locker_id", models.UUIDField(db_column="locker_id")),
        migrations.RenameField("Locker", "label", "metadata"),
        migrations.RenameField("Ciphertext", "locker_id", "record_id"),
        migrations.RenameModel("Locker", "EncryptedRecord"),
    ]
