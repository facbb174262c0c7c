"""A mailing's rows are changed in the database: verification names them, and the report says so."""

import io
import zipfile

import pytest

from notifications.core import sql
from notifications.core.audit.services import SYSTEM
from notifications.evidence import retention
from notifications.evidence.packs.checker import check_upload
from notifications.evidence.seals import chain
from notifications.mailings import services
from notifications.mailings.models import MailingRow
from notifications.recipients import holds
from tests.mailings.support import confirmed, fresh, pack, recipients, seller, send_all, table

DELIVERED, BOUNCED, REJECTED = "number = 2", "number = 3", "number = 4"
_LINK = f"(SELECT notice_id FROM mailings_row WHERE {DELIVERED})"
_BOUNCES = f"notice_id = (SELECT notice_id FROM mailings_row WHERE {BOUNCED})"
FORGERIES = {
    f"UPDATE mailings_row SET notice_id = {_LINK} WHERE {BOUNCED}": "row 3 of file 1",
    f"UPDATE mailings_row SET notice_id = {_LINK} WHERE {REJECTED}": "row 4 of file 1",
    f"UPDATE mailings_row SET notice_id = gen_random_uuid() WHERE {BOUNCED}": "its notice is not its own",
    f"UPDATE mailings_row SET notice_id = NULL, due_at = now() WHERE {BOUNCED}": "no row has the notice",
    f"UPDATE mailings_row SET problem = 'It repeats the recipient of row 2.' WHERE {REJECTED}": "row 4 of",
    "UPDATE mailings_row SET number = 5 - number WHERE number < 4": "differs from what was confirmed",
    f"DELETE FROM mailings_row WHERE {BOUNCED}": "removed: 1 row of file 1",
    "DELETE FROM mailings_row": "confirmed with 3 rows, and has 0",
    "INSERT INTO mailings_row SELECT gen_random_uuid(), number + 9, NULL, standing, '', '', locale, NULL, NULL, NULL,"
    f" notice_id, false, upload_id, change, NULL, NULL, NULL, person_key, NULL, 0"
    f" FROM mailings_row WHERE {DELIVERED}": "and has 4",
    "UPDATE mailings_mailing SET name = 'Price rise'": "(mailings_mailing)",
    "UPDATE content_template SET name = 'Price rise'": "its key and name",
    "UPDATE content_revision SET document_json = '{'": "was changed in the database",
    "DELETE FROM content_signature": "he signatures of revision",
    f"UPDATE ledger_observation SET state = 'delivered' WHERE {_BOUNCES}": "observation",
    f"UPDATE ledger_attempt SET seen = seen & ~64 WHERE {_BOUNCES}": "unsupported: attempt",
}


@pytest.fixture
def mailing(world):
    mailing = confirmed(world, table(seller(1), seller(2, "hard-bounce@example.com"), seller(3, "none")))
    send_all(world)
    world.work(1, seconds=60)
    chain.seal_now()
    return mailing


@pytest.mark.parametrize(("statement", "finding"), FORGERIES.items(), ids=range(len(FORGERIES)))
def test_a_forgery_is_named_and_its_report_fails(world, mailing, tamper, command, statement, finding):
    tamper(statement)
    status, said = command("audit", "verify")
    assert status == 1 and finding in said
    report = pack(world, mailing)
    assert finding in str(check_upload(io.BytesIO(report), 10**8).problems)
    page = world.browser("auditor").get(f"/mailings/{mailing.id}/report/").text
    for text in (page, zipfile.ZipFile(io.BytesIO(report)).read("report.html").decode()):
        assert "should not be relied on" in text and "was reached" not in text


def test_a_file_is_hashed_in_parts_and_each_is_checked(world, tamper, command, assert_intact):
    mailing = confirmed(world, table(seller(0), *(seller(n, "none") for n in range(1, 2002))))
    assert mailing.files[0].row_hashes.count() == 3
    assert_intact()
    tamper("UPDATE mailings_row SET locale = 'de' WHERE number IN (1001, 1002, 2003)")
    assert "3 problems" in command("audit", "verify")[1]
    assert len(check_upload(io.BytesIO(pack(world, mailing)), 10**8).problems) == 3


def test_only_a_purge_excuses_a_missing_notice_or_row(world, mailing, tamper, command, assert_intact):
    hold = holds.place("recipient", "hard-bounce@example.com", reason="Dispute", by=SYSTEM)
    retention.set_period(None, 1, 1, by=SYSTEM)
    world.wait(days=2)
    retention.purge()
    assert sql.fetch("SELECT count(*) FROM ledger_notice") == [(1,)]
    assert_intact()
    own = MailingRow.objects.get(number=3).notice_id
    tamper(f"UPDATE mailings_row SET notice_id = {_LINK} WHERE {BOUNCED}")
    assert "its notice is not its own" in command("audit", "verify")[1]
    tamper(f"UPDATE mailings_row SET notice_id = %s WHERE {BOUNCED}", own)
    holds.release(hold.id, reason="Over", by=SYSTEM)
    retention.purge_now()
    assert not MailingRow.objects.exists()
    assert_intact()


def test_a_mailing_whose_wording_was_altered_pauses_and_says_why(world, tamper):
    mailing = confirmed(world, table(seller(1)))
    tamper("UPDATE content_revision SET document_json = '{' WHERE id = %s", mailing.revision_id)
    send_all(world)
    assert recipients(world) == [] and fresh(mailing).pause == "revision"
    assert "was changed in the database" in services.obstacle_to_resuming(fresh(mailing))
    for path in (f"{mailing.id}", f"files/{mailing.files[0].id}", f"{mailing.id}/report"):
        assert world.browser("auditor").get(f"/mailings/{path}/").status_code == 200
