from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("recovery", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Lead", "Candidate"),
                migrations.AlterModelTable("candidate", "recovery_lead"),
            ]
        )
    ]
