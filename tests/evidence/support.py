import io
import zipfile

from django_q.models import OrmQ

from notifications.core.audit import services as audit
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob


def note_something():
    return audit.record(audit.SYSTEM, [audit.Entry("thing.done", "thing", 1)])[0]


def files_of(response):
    assert response.status_code == 200
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack_of(world, notice_id):
    return files_of(world.api.get(f"/api/v1/notices/{notice_id}/evidence"))


def zipped(files, folder):
    with zipfile.ZipFile(folder / "pack.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return folder / "pack.zip"


def finish_jobs():
    """Run the long jobs to their end, and return the latest."""
    while job := long_jobs.running().first():
        long_jobs.run_slice(job.id, job.token)
    OrmQ.objects.all().delete()
    return LongJob.objects.order_by("id").last()
