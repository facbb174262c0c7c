import csv
import io
import zipfile

from notifications.content.models import Template
from notifications.jobs.models import LongJob
from notifications.mailings import enqueue
from notifications.mailings.models import Mailing, Upload
from notifications.mailings.reports import report
from notifications.mailings.uploads import column_map, services
from notifications.mailings.uploads.column_map import Matching
from tests.long_jobs import run_long_jobs

HEADER = "recipient_id,email,name,locale,effective_date"


def seller(n, email=None, locale="en", day="2027-03-01"):
    return f"S{n},{email or f'seller-{n}@example.com'},Seller {n},{locale},{day}"


def table(*lines, header=HEADER):
    return "\n".join([header, *lines]).encode()


def suppress(world, address):
    world.call("suppressions", {"address": address, "reason": "complaint", "note": "Asked"})


def checked(world, content, mailing=None, template="terms-change", pace=None, choices=None, **options):
    """Upload and match as the author."""
    author = world.person("author")
    mailing = mailing or services.create_mailing(
        "Terms", Template.objects.get(key=template), pace=pace, by=author.actor
    )
    upload = services.add_file(mailing, io.BytesIO(content), "sellers.csv", by=author)
    run_long_jobs()
    columns = column_map.suggest(
        services.released_revision(mailing.template).renderer.document, dict(upload.columns)
    )
    services.match(upload.id, Matching(columns, **options), choices, by=author)
    run_long_jobs()
    return Upload.objects.get(pk=upload.id)


def confirmed(world, content, mailing=None, **options):
    upload = checked(world, content, mailing, **options)
    services.confirm(upload.id, seen_digest=upload.digest, by=world.person("approver"))
    return fresh(upload.mailing)


def fresh(mailing):
    return Mailing.objects.get(pk=mailing.pk)


def feed():
    while enqueue.advance_mailings() == 0:
        pass


def send_all(world):
    feed()
    world.send()
    feed()


def recipients(world):
    return sorted(message.to for message in world.sandbox.received())


def pack(world, mailing, day=None):
    return b"".join(report.export(fresh(mailing), day, by=world.person("auditor").actor))


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def lines(world, mailing, day=None):
    with zipfile.ZipFile(io.BytesIO(pack(world, mailing, day))) as signed:
        return [
            line
            for name in signed.namelist()
            if name.startswith("lines/")
            for line in rows_of(signed.read(name))
        ]


def outcomes(world, mailing, day=None):
    return [line["outcome"] for line in lines(world, mailing, day)]


def people(world, mailing):
    """The API's figures that are not zero."""
    counted = world.api.get(f"/api/v1/mailings/{mailing.id}").json()["people"]
    return {name: number for name, number in counted.items() if number}


def unreached(world, mailing):
    return rows_of(world.browser("operator").post(f"/mailings/{mailing.id}/not-reached/").getvalue())


def as_csv(rows):
    writer = csv.DictWriter(text := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def follow_up(world, mailing, changes, by="recipient_id"):
    """Fill in the exported list, upload it, and return why any row was not done."""
    browser = world.browser("operator")
    file = io.BytesIO(as_csv([row | changes.get(row[by], {}) for row in unreached(world, mailing)]))
    file.name = "list.csv"
    posted = browser.post(f"/mailings/{mailing.id}/follow-up/", {"file": file, "reason": "Post room"})
    assert posted.status_code == 302
    run_long_jobs()
    job = LongJob.objects.latest("id")
    assert job.status == "finished"
    return [row["why"] for row in rows_of(browser.get(f"/mailings/follow-ups/{job.id}/").getvalue())]
