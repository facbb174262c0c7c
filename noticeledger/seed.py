"""Makes an empty database a test instance."""

import json
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction

from notifications.accounts.demo import create_accounts
from notifications.accounts.models import Instance
from notifications.content.demo import install_examples
from notifications.core import clock
from notifications.core.encryption.keys import write_private
from notifications.core.errors import Refused
from notifications.ledger.demo import SPAN, write_history
from notifications.mailings.demo import add_mailing

DEFAULT_NOTICES = 200


def credentials_file() -> Path:
    return Path(settings.DATA_FOLDER, "demo.json")


@transaction.atomic
def seed() -> bool:
    """Install the accounts and example templates. False if that was done before."""
    if instance := Instance.objects.first():
        if not instance.is_test or not credentials_file().exists():
            raise Refused("This database is in use, so it was left alone. Give --data a new folder.")
        return False
    # Dated before the made-up history, so that no notice is older than its wording.
    with clock.shifted(-SPAN - timedelta(days=1)):
        credentials = create_accounts()
        install_examples()
    write_private(credentials_file(), json.dumps(credentials, indent=2))
    return True


def seed_for_demo() -> None:
    if seed():
        list(write_history(DEFAULT_NOTICES))
    add_mailing()
