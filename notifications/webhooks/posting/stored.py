"""A webhook's address and secrets, as the label of a locker. The address's path is often a password too."""

import base64
import secrets
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from notifications.core import clock
from notifications.core.encryption.records import Deposit, destroy, open_lockers
from notifications.core.errors import Refused
from notifications.webhooks.posting.addresses import Networks, check_url
from notifications.webhooks.posting.poster import Target

Label = dict[str, Any]
_OVERLAP = timedelta(days=1)


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def located(url: str, allowed: Networks) -> Label:
    check_url(url, allowed)
    return {"name": urlsplit(url).netloc, "url": url}


def read(locker_id: UUID) -> Label:
    if locker := open_lockers([locker_id]).get(locker_id):
        return locker.label
    raise Refused("This webhook has been removed, or cannot be read.")


def write(locker_id: UUID, label: Label) -> None:
    destroy([locker_id])
    deposit = Deposit()
    deposit.add_locker(locker_id, label)
    deposit.store()


def rotate_secret(locker_id: UUID, *, overlap: bool = True) -> str:
    """Return the new secret. With an overlap, the one before it signs too for a day."""
    label, secret = read(locker_id), new_secret()
    until = clock.now() + (_OVERLAP if overlap else timedelta())
    previous = {"previous_secret": label["secret"], "previous_until": until.isoformat()}
    write(locker_id, {**label, **previous, "secret": secret})
    return secret


def target(label: Label, allowed: Networks) -> Target:
    overlapping = "previous_until" in label and clock.now() < datetime.fromisoformat(label["previous_until"])
    in_force = [label["secret"], label["previous_secret"]] if overlapping else [label["secret"]]
    return Target(label["url"], in_force, allowed)
