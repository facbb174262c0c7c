"""How a command is told which recipient is meant."""

from argparse import ArgumentParser

from notifications.core.addresses import MeantAs
from notifications.core.errors import Refused
from notifications.ledger import recipients
from notifications.ledger.recipients import IdOrNumber, Recipient


def add_as_option(parser: ArgumentParser) -> None:
    """Adds `--as`, whose value is the option `meant_as`."""
    parser.add_argument(
        "--as",
        dest="meant_as",
        choices=("id", "address"),
        help="how to read WHO, when a recipient id could also be a phone number",
    )


def find_recipient(who: str, meant_as: MeantAs | None) -> Recipient:
    try:
        return recipients.find(who, meant_as)
    except IdOrNumber as question:
        raise Refused(f"{question.message} Add --as id or --as address.") from None
