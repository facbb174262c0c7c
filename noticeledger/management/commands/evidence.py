import re
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from notifications.core import commands
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.errors import Refused
from notifications.core.files import save
from notifications.evidence.packs import builder
from notifications.evidence.packs.checker import check_pack
from notifications.ledger import recipients
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.selectors import all_identified_by
from notifications.mailings.reports import report
from notifications.mailings.selectors import get_mailing


class Command(commands.Command):
    help = "Make an evidence pack, or verify one with no database or network."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="verb", required=True)
        verify = actions.add_parser("verify", help="check a pack, and print its key's fingerprint")
        verify.add_argument(
            "pack", type=Path, metavar="PACK", help="the zip, or the folder that it was unpacked into"
        )
        verify.add_argument("--key", metavar="FINGERPRINT", help="fail unless this key signed it")
        export = actions.add_parser("export", help="make a pack of the notices that meet every option")
        export.add_argument("pack", type=Path, metavar="PACK", help="the zip to create")
        export.add_argument("--notice", metavar="ID", help="its id, idempotency key or provider id")
        export.add_argument("--recipient", metavar="WHO", help="an address or a recipient id")
        commands.add_as_option(export)
        export.add_argument("--template", metavar="KEY")
        export.add_argument("--status")
        export.add_argument("--since", metavar="DAY", help="as in 2027-03-01, in UTC")
        export.add_argument("--until", metavar="DAY", help="the last day")
        mailing = actions.add_parser("mailing", help="make a mailing's report")
        mailing.add_argument("mailing", metavar="ID")
        mailing.add_argument("pack", type=Path, metavar="PACK", help="the zip to create")
        mailing.add_argument("--as-of", type=date.fromisoformat, metavar="DAY", help="as in 2027-03-01")

    def handle(self, *, verb: str, **options: Any) -> None:
        getattr(self, f"_{verb}")(**options)

    def _verify(self, *, pack: Path, key: str | None, **_: Any) -> None:
        verdict = check_pack(pack, "" if key is None else _read_key(key))
        if verdict.fingerprint:
            self.say(f"Signing key fingerprint: {verdict.fingerprint}")
        for problem in verdict.problems:
            self.say(problem)
        if verdict.problems:
            raise CommandError("The pack is not intact.")
        if verdict.lines is None:
            holds_what = f"Notices: {verdict.notices:,}"
        elif verdict.lines == verdict.uploaded_rows:
            holds_what = f"Lines, one for each uploaded row: {verdict.lines:,}"
        else:
            holds_what = (
                f"Lines, one for each person: {verdict.lines:,}. Uploaded rows: {verdict.uploaded_rows:,}"
            )
        self.say(f"Intact. {holds_what}. Sealed rows: {verdict.rows:,}. Files: {verdict.files:,}.")
        if not key:
            self.say(
                "Anyone can sign a pack. Compare the fingerprint with the sender's, or give it as --key."
            )

    def _export(self, *, pack: Path, notice: str | None, recipient: str | None, **options: Any) -> None:
        filters = NoticeFilter({name: options[name] for name in ("template", "status", "since", "until")})
        filters.check()
        notices = filters.qs
        # An option that is given but empty must not mean "every notice".
        if notice is not None:
            notices = notices.filter(pk__in=all_identified_by(notice)[:1])
        if recipient is not None:
            notices &= recipients.find(recipient, options["meant_as"]).notices
        save(pack, lambda: builder.export(notices, by=COMMAND_LINE))
        self.say(f"Wrote {pack}. It shows addresses and content.")

    def _mailing(self, *, pack: Path, mailing: str, as_of: date | None, **_: Any) -> None:
        save(pack, lambda: report.export(get_mailing(mailing), as_of, by=COMMAND_LINE))
        self.say(f"Wrote {pack}. It shows addresses.")


def _read_key(typed: str) -> str:
    key = re.sub(r"[\s:]", "", typed).lower()
    if not re.fullmatch("[0-9a-f]{64}", key):
        raise Refused("--key takes the 64 hexadecimal digits of a fingerprint or of a public key.")
    return key
