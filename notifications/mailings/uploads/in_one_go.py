"""Checking a file with no page and no long job, for the command line and the demo."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from django.db import transaction

from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.mailings.models import USUAL_PACE, Mailing, Upload
from notifications.mailings.selectors import mailing_named
from notifications.mailings.uploads import checking, files, matching, preparing
from notifications.mailings.uploads.typed_matching import TypedMatching

OnRows = Callable[[list[checking.Checked]], object]


@dataclass(frozen=True)
class Order:
    """A file for the mailing with this id, or else for a new mailing of this template."""

    file: IO[bytes]
    file_name: str
    typed: TypedMatching
    mailing_id: str | None = None
    template_key: str | None = None


def prepare(
    order: Order, *, name: str, pace: int | None = USUAL_PACE, by: Actor, on_rows: OnRows = id
) -> Upload:
    """Check the file and keep it, with nobody's name on it yet. `name` and `pace` are a new mailing's."""
    with transaction.atomic():
        mailing = _mailing_for(order, name, pace, by)
        chosen = order.typed.read(
            preparing.released(mailing.template).renderer.document, dict(_columns(order))
        )
        upload = preparing.register(mailing, order.file, order.file_name, by, None)
        preparing.set_matching(upload, chosen)
    try:
        _check_rows(upload, order.file, on_rows)
    except Refused:
        preparing.abandon(upload)
        raise
    return upload


@transaction.atomic
def rehearse(order: Order, *, by: Actor, on_rows: OnRows) -> Upload:
    """The same check, rolled back. It locks nothing that a running mailing needs."""
    mailing, now = _mailing_for(order, "Check", USUAL_PACE, by), clock.now()
    document, columns = preparing.released(mailing.template).renderer.document, _columns(order)
    chosen = order.typed.read(document, dict(columns))
    upload = Upload.objects.create(
        id=new_id(now), mailing=mailing, created_at=now, sha256=files.sha256(order.file), columns=columns
    )
    preparing.set_matching(upload, chosen)
    _check_rows(upload, order.file, on_rows)
    transaction.set_rollback(True)
    return upload


def _mailing_for(order: Order, name: str, pace: int | None, by: Actor) -> Mailing:
    if order.mailing_id:
        return mailing_named(order.mailing_id)
    if template := Template.objects.filter(key=order.template_key, built_in=False).first():
        return preparing.create(name, template, pace=pace, by=by)
    raise Refused("There is no template with this key.")


def _columns(order: Order) -> list[tuple[str, str]]:
    return matching.named_columns(matching.open_table(order.file))


def _check_rows(upload: Upload, file: IO[bytes], on_rows: OnRows) -> None:
    for batch in files.batches(matching.open_table(file)):
        with transaction.atomic(savepoint=False):
            rows = checking.Checker(preparing.held(upload.id)).store(batch)
        on_rows(rows)
    upload.refresh_from_db()
    checking.finish(upload)
