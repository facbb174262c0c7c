"""What a stored set holds. All of it is made in this process, since a command records its machine's name."""

import json
import shutil
from contextlib import ExitStack
from datetime import UTC, datetime

from django.conf import settings
from django.core.management import call_command
from django.test import Client

from noticeledger.database.startup import prepare_database
from notifications.accounts.models import ApiKey
from notifications.accounts.tokens import hash_token
from notifications.core import clock
from notifications.core.encryption.keys import KEY_FILE
from notifications.evidence.seals import signatures
from notifications.sandbox.server import running
from tests import attaching
from tests.mailings.support import confirmed, seller, send_all, table
from tests.world import PHONE, World

API_KEY, PASSWORD = "nl_for-tests-only", "a password for tests only"
BOUNCED = "hard-bounce@example.com"
# A report cannot be made before its mailing, so the set lies in the past of any machine that opens it.
LONG_AGO = datetime(2024, 1, 1, 12, tzinfo=UTC)


def _give_known_credentials(world):
    ApiKey.objects.update(token_hash=hash_token(API_KEY), prefix=API_KEY[:9])
    world.api = Client(headers={"Authorization": f"Bearer {API_KEY}"})
    operator = world.person("operator")
    operator.set_password(PASSWORD)
    operator.save()
    return {"api_key": API_KEY, "sign_in": {"login": operator.username, "password": PASSWORD}}


def _send(world, request):
    """Return the id of the request's notice, and a mailing."""
    notice = world.call("notices", request).json()["id"]
    world.post(None, PHONE)
    world.post(BOUNCED)
    mailing = confirmed(world, table(seller(1), seller(2, "hard-bounce+2@example.com"), seller(3, "none")))
    send_all(world)
    world.work(1, seconds=5)
    assert world.status(notice) == "delivered"
    return notice, mailing


def write(folder):
    prepare_database()
    with running() as sandbox, ExitStack() as stack:
        stack.enter_context(clock.shifted(LONG_AGO - clock.now()))
        world = World(sandbox, stack)
        credentials = _give_known_credentials(world)
        revision = attaching.release(world, attaching.TERMS)
        request = world.request(
            data={"name": "Читатель 読者"},
            attachments=attaching.given(attaching.STATEMENT),
            recipient_id="R1",
            reference="order-1",
        )
        notice, mailing = _send(world, request)
        call_command("templates", "pull", folder / "templates", request["template"])
        call_command("evidence", "export", folder / "pack.zip", "--notice", notice)
        call_command("evidence", "mailing", mailing.id, folder / "mailing-report.zip")
        call_command("audit", "seal")
        facts = {
            **credentials,
            "fingerprint": signatures.fingerprint(signatures.public_key(settings.KEYS.signing)),
            "template_hash": revision.hash,
            "request": request,
            "notice": world.get(notice),
            "mailing": str(mailing.id),
            "suppressed": BOUNCED,
        }
    call_command("backup", folder / "database.backup")
    shutil.copy(settings.DATA_FOLDER / KEY_FILE, folder / "test-keys.json")
    shutil.copy(settings.SEALS_FILE, folder / "seals.jsonl")
    (folder / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")
