"""The columns of a mailing that are sealed."""

from notifications.evidence.seals.kinds import SealKind, register
from notifications.mailings.models import Confirmation, Mailing, RowHashes, Settlement

register(
    SealKind("mailing", Mailing, "created_at", ("id name template_id created_at made_up",)),
    SealKind(
        "confirmation",
        Confirmation,
        "at",
        ("id upload_id mailing_id number digest preparer_name person_id name at",),
    ),
    SealKind("row_hashes", RowHashes, "at", ("id last_id upload_id hashes at",)),
    SealKind(
        "letter",
        Settlement,
        "at",
        ("id row_id sent_on name at", "id row_id sent_on name at means"),
        implied="means = 'letter'",
    ),
)
