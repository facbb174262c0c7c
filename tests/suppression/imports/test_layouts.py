"""The providers' export shapes, kept outside the repository."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

FOLDER = Path(__file__).parents[4] / "shared" / "data" / "suppression-exports"
GONE, LEFT, SPAM = "invalid_recipient", "opt_out", "complaint"
SES = {"ses-gone": GONE, "ses-spam": SPAM}
EXPECTED = {
    "mailchimp_cleaned.csv": {"mc-cleaned": GONE, "mc-cleaned2": GONE},
    "mailchimp_unsubscribed.csv": {"mc-unsub": LEFT, "mc-unsub2": LEFT},
    "mailgun_bounces.csv": {"mg-gone": GONE, "mg-full": None, "mg-policy": None, "mg-bare": GONE},
    "mailgun_complaints.csv": {"mg-spam": SPAM},
    "mailgun_unsubscribes.csv": {"mg-unsub": LEFT, "mg-newsletter-only": None},
    "postmark_suppressions.json": {"pm-gone": GONE, "pm-spam": SPAM, "pm-unsub": LEFT, "pm-manual": LEFT},
    "sendgrid_blocks.csv": {"sg-blocked": None, "sg-later": None},
    "sendgrid_bounces.csv": {"sg-gone": GONE, "sg-mixed": GONE, "sg-full": None, "sg-policy": None},
    "sendgrid_invalid_emails.csv": {"sg-typo": GONE},
    "sendgrid_spam_reports.csv": {"sg-spam": SPAM, "sg-spam2": SPAM},
    "sendgrid_unsubscribes.csv": {"sg-unsub": LEFT, "sg-unsub+tag": LEFT},
    "ses_suppressed_epoch.json": SES,
    "ses_suppressed_iso.json": SES,
    "ses_suppressed_iso_offset.json": SES,
    "twilio_message_log.csv": {f"+1202555010{n}": LEFT if n in (1, 4) else None for n in range(1, 6)},
}
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason="the sample exports are not here")


def as_workbook(data):
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    for row in csv.reader(io.StringIO(data.decode())):
        workbook.active.append([int(cell) if cell.lstrip("+").isdigit() else cell for cell in row])
    workbook.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("name", EXPECTED)
def test_an_export_is_read_under_any_name_and_as_a_workbook(imported, command, name):
    data = (FOLDER / name).read_bytes()
    results = [imported(data, "--dry-run", name="download"), imported(data, name=name)]
    if name.endswith(".csv"):
        results.append(imported(as_workbook(data), name="download.xlsx"))
    for result in results:
        assert {address.partition("@")[0]: reason for address, reason in result.items()} == EXPECTED[name]
    for line in command("show", *results[0]).splitlines():
        item = json.loads(line)
        assert item["address"].startswith("mg-bare") or item["as_of"].startswith("2024-03-0")
