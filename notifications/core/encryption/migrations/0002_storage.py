from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("vault", "0001_initial")]

    # Ciphertext does not compress, and a row that fits its page needs no second table.
    operations = [
        migrations.RunSQL(
            [
                "ALTER TABLE vault_locker SET (toast_tuple_target = 8160), ALTER contents SET STORAGE EXTERNAL",
                "ALTER TABLE vault_ciphertext SET (toast_tuple_target = 8160), ALTER body SET STORAGE EXTERNAL",
            ],
            migrations.RunSQL.noop,
        )
    ]
