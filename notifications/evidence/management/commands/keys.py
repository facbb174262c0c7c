from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from notifications.core import commands
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.encryption import keyring, keys
from notifications.evidence import key_rotation
from notifications.evidence.seals import signatures


class Command(commands.Command):
    help = "Show the signing key's fingerprint, or rotate the master or signing key."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="verb", required=True)
        actions.add_parser("show", help="print the public signing key and its fingerprint")
        actions.add_parser("rotate", help="replace a key").add_argument("name", choices=keys.ROTATABLE)

    def handle(self, *, verb: str, name: str = "signing", **_: Any) -> None:
        if verb == "rotate":
            with tqdm(desc="Rewrapping", unit=" keys", leave=False, disable=None, delay=1) as bar:
                in_file = key_rotation.rotate(name, by=COMMAND_LINE, on_progress=bar.update)
            self.say(f"The {name} key was rotated. Backups made before now need the old one.")
            successor = keys.variable(f"next_{name}")
            self.say(
                f"Back {keys.KEY_FILE} up." if in_file else f"Now move {successor} to {keys.variable(name)}."
            )
        if name == "signing":
            public = signatures.public_key(keyring.in_force("signing"))
            self.say(f"Public signing key: {public}\nFingerprint: {signatures.fingerprint(public)}")
