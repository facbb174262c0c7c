"""The providers, the notices and their recipients. The same seed gives the same ones."""

import json
import random
from dataclasses import dataclass

from tests.faults.chaos.judge import mark
from tests.providers.support import TABLES

TIMEOUT_SECONDS = 5
TEXT_TABLES = ("twilio", "telnyx")
BATCH_TABLE = "postmark-batch"
MAIL_TABLES = ("postmark", BATCH_TABLE, "ses", "sendgrid", "mailgun", "resend", "smtp")
# The share of recipients to whom this happens, every time. The others get their messages.
NATURES = {
    "hard-bounce": 0.02,
    "late-bounce": 0.01,
    "complaint": 0.005,
    "deferred": 0.02,
    "soft-bounce": 0.005,
    "mailbox-full": 0.005,
    "blocked": 0.005,
    "unknown-code": 0.005,
    "no-receipt": 0.01,
    "invalid-recipient": 0.005,
    "opted-out": 0.005,
}
# A relay cannot report these, and the sandbox's SES has no event for a mail with no outcome.
_UNHEARD = {"smtp": ("late-bounce", "complaint", "no-receipt"), "ses": ("no-receipt",)}
# 555-01xx reaches nobody in any area. From 0150 up, the sandbox reads it as the name of a fault.
_AREAS, _LINES = range(203, 1000), 50


@dataclass(slots=True)
class Order:
    mark: str
    table: str
    to: dict[str, str]

    @property
    def request(self):
        return {
            "idempotency_key": self.mark,
            "template": self.table,
            "to": self.to,
            "data": {"mark": self.mark},
        }


class Workload:
    def __init__(self, count, seed):
        self._dice = random.Random(seed)
        self.natures = {}
        # For each address, the table that its first notice names.
        self.tables = {}
        self.orders = [self._order(number, count) for number in range(count)]

    def _order(self, number, count):
        """Recipients are drawn with replacement, so that many get several notices, some after a suppression."""
        table, to = self._dice.choice(MAIL_TABLES + TEXT_TABLES), {}
        if table in MAIL_TABLES:
            to["email"] = self._known(f"reader{self._dice.randrange(count // 4 + 1)}@{table}.example", table)
        if table in TEXT_TABLES or self._dice.random() < 0.3:
            area, line = divmod(self._dice.randrange(min(count, len(_AREAS) * _LINES)), _LINES)
            to["phone"] = self._known(f"+1{_AREAS[area]}55501{line:02}", "")
        return Order(mark(number), table, to)

    def _known(self, address, table):
        if address not in self.natures:
            nature = draw(NATURES, self._dice)
            self.natures[address] = None if nature in _UNHEARD.get(table, ()) else nature
            self.tables[address] = table
        return address


def draw(shares, dice):
    """One of the names, each with its share of the chance, or None."""
    left = dice.random()
    for name, share in shares.items():
        if (left := left - share) < 0:
            return name
    return None


def providers_toml(sandbox):
    lines = []
    for table in MAIL_TABLES + TEXT_TABLES:
        kind = table.partition("-")[0]
        keys = {"kind": kind, "timeout": TIMEOUT_SECONDS}
        if kind == "smtp":
            keys |= {"host": "127.0.0.1", "port": sandbox.smtp_port, "tls": "none", "concurrency": 50}
        else:
            keys |= TABLES[kind] | {"base_url": sandbox.url}
        if kind in ("ses", "resend"):
            # Their default of one call a second would take hours.
            keys |= {"send_rate": 1000, "lookup_rate": 1000}
        if table == BATCH_TABLE:
            keys["batch"] = 10
        lines += [f"[{table}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    return "\n".join(lines)
