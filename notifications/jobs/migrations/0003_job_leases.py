from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("work", "0002_step_failure"),
        ("django_q", "0017_task_cluster_alter"),
    ]

    operations = [
        # Earlier tasks and schedules name functions that are gone. They held no work of their own: that is in the
        # ledger and in the long jobs' rows, where the new schedules find it.
        migrations.RunSQL(
            "DELETE FROM django_q_ormq; DELETE FROM django_q_schedule; DELETE FROM work_worker",
            migrations.RunSQL.noop,
        ),
        migrations.DeleteModel("Chain"),
        migrations.CreateModel(
            name="JobLease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("job", models.TextField()),
                ("worker_id", models.UUIDField()),
                ("lease_until", models.DateTimeField()),
                ("last_beat", models.DateTimeField(null=True)),
            ],
            options={
                "db_table": "work_chain",
                "constraints": [
                    models.UniqueConstraint(fields=("job", "worker_id"), name="one_lease_of_a_job")
                ],
            },
        ),
        migrations.RemoveField("worker", "lane"),
        migrations.RemoveField("longjob", "token"),
        migrations.AlterModelTable("part", "work_part"),
        migrations.RenameModel("Part", "FilePart"),
    ]
