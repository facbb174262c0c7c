import io
import zipfile

import orjson

from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.models import Ciphertext, EncryptedRecord
from notifications.core.encryption.records import decrypt_records, read_ciphertexts
from notifications.jobs.models import LongJob
from notifications.ledger.models import Notice
from tests.long_jobs import run_long_jobs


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
    run_long_jobs()
    return LongJob.objects.order_by("id").last()


def everything_readable():
    """All that the instance's keys can still decrypt."""
    plaintexts = decrypt_records(
        list(EncryptedRecord.objects.values_list("id", flat=True)), contents=True
    ).values()
    texts = read_ciphertexts(Ciphertext.objects.values_list("id", flat=True)).values()
    return (
        b" ".join([*(orjson.dumps([each.metadata, each.contents]) for each in plaintexts), *texts])
        .decode(errors="replace")
        .lower()
    )


def with_content():
    found = decrypt_records(list(Notice.objects.values_list("id", flat=True)), contents=True)
    return {key for key, plaintext in found.items() if plaintext.contents}


def count_events(action):
    return AuditEvent.objects.filter(action=action).count()
