import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from notifications.core import commands
from notifications.core.errors import Refused
from reconcile.bounces.mime import MAX_BYTES
from reconcile.bounces.parser import summarise
from reconcile.inbox import mail


def _read(file: str) -> bytes:
    if file == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    try:
        with Path(file).open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refused(f"It cannot be read ({error.strerror}).") from None


def _ingest(file: str, raw: bytes) -> dict[str, Any]:
    mail.check_size(raw)
    [result] = mail.ingest([raw])
    return {"file": file, "kind": result.kind, "outcome": result.outcome, "notice": result.notice_id}


_ACTIONS: dict[str, Callable[[str, bytes], dict[str, Any]]] = {"classify": summarise, "ingest": _ingest}


class Command(commands.Command):
    help = "Classify returned mail, or take it into the ledger."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=_ACTIONS, help="classify needs no database and stores nothing")
        parser.add_argument("files", nargs="*", metavar="FILE", help="one mail each; else standard input")

    def handle(self, *, action: str, files: list[str], **options: Any) -> None:
        if not files and sys.stdin.isatty():
            raise CommandError("Name the files, or pipe a mail in.")
        refused = 0
        for file in files or ["-"]:
            try:
                self.say(json.dumps(_ACTIONS[action](file, _read(file)), default=str))
            except Refused as refusal:
                self.stderr.write(f"{file}: {refusal.message}")
                refused += 1
        if refused:
            raise CommandError(f"{refused} of {len(files) or 1} could not be read.")
