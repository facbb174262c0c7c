"""What the people of a mailing were sent, and what its report may say of them. It imports nothing of the product.

A person is known by a word in their text, whatever a file does to their id or their address.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

UNREACHED = ("not reached", "rejected")
_FAILURES = {"hard-bounce", "soft-bounce", "blocked"}


class Row(NamedTuple):
    id: str
    address: str
    name: str

    @property
    def is_usable(self):
        return "@" in self.address


@dataclass
class Person:
    # Their row in the latest confirmed file that has them, and where each of their rows stood.
    row: Row
    places: list[str] = field(default_factory=list)
    dropped: bool = False
    # The address of their latest usable row, and those that an operator has given since it changed.
    addresses: set[str] = field(default_factory=set)
    corrections: set[str] = field(default_factory=set)
    # The addresses and names under which someone chose that they may get a further mail.
    again: set[tuple[str, str]] = field(default_factory=set)
    by_letter: bool = False
    not_needed: bool = False
    # Each mail that a provider took: its address, its name and what became of it.
    mails: list[tuple[str, str, set[str]]] = field(default_factory=list)

    @property
    def arrived(self):
        return [(to, name) for to, name, steps in self.mails if not steps & _FAILURES]

    @property
    def delivered(self):
        return [(to, name) for to, name, steps in self.mails if "delivered" in steps]


class MailingJudge:
    def __init__(self):
        self.people = {}
        self.files = 0
        self.paused = set()
        self.cancelled = False
        self._judged = 0

    def confirmed(self, rows, *, replaces, send_again):
        """`rows` are the file's, by the number of their person."""
        self.files += 1
        for number, person in self.people.items():
            person.dropped |= replaces and number not in rows
        for place, (number, row) in enumerate(rows.items(), 2):
            person = self.people.setdefault(number, Person(row))
            person.row, person.dropped = row, False
            person.places.append(f"file {self.files}, row {place}")
            if not row.is_usable:
                continue
            if row.address not in person.addresses:
                person.addresses = {row.address}
            is_new_address = all(to != row.address for to, _ in person.arrived)
            if send_again == "changed" or (send_again == "new-address" and is_new_address):
                person.again.add((row.address, row.name))

    def corrected(self, person, address):
        person.addresses.add(address)
        person.corrections.add(address)
        person.again.add((address, person.row.name))

    def received(self, messages):
        for message in messages[self._judged :]:
            self._judge(message)
        self._judged = len(messages)

    def _judge(self, message):
        name, number = re.search(r"(person(\d+)x value\d+x)", message.text).groups()
        person, mail = self.people[int(number)], (message.to, name)
        assert not self.cancelled, "Sent after the mailing was cancelled"
        assert not self.paused, "Sent during a pause"
        assert not person.dropped, "Sent to someone whom a file dropped"
        assert person.row.is_usable and message.to in person.addresses, "Sent to an address that was replaced"
        assert name == person.row.name, "Sent with values that were replaced"
        if person.arrived:
            assert mail in person.again, "A second mail, and nobody chose that"
            assert mail not in person.arrived, "The same mail twice"
        person.mails.append((*mail, {step.name for step in message.steps}))

    def person_on(self, line):
        return next(each for each in self.people.values() if "; ".join(each.places) == line["all_rows"])

    def reported(self, lines, figures, exported):
        """Judge the signed report's lines, the API's figures and the export of those not reached."""
        assert sorted(line["all_rows"] for line in lines) == sorted(
            "; ".join(person.places) for person in self.people.values()
        ), "Not one line for each person"
        counted = Counter(line["outcome"].replace(" ", "_") for line in lines)
        parts = {name: figures[name] for name in ("under_way", "in_review")}
        assert +Counter(figures) == counted + Counter(total=len(lines), **parts), "Progress is not the report"
        unreached = [line["all_rows"] for line in lines if line["outcome"] in UNREACHED]
        assert [line["all_rows"] for line in exported] == unreached, "The export is not the report"
        for line in lines:
            self._judge_outcome(self.person_on(line), line["outcome"])

    def _judge_outcome(self, person, outcome):
        delivered_to = {to for to, _ in person.delivered}
        if outcome == "delivered":
            assert delivered_to & person.addresses, "Called delivered, and nothing reached their address"
        elif outcome == "accepted":
            assert person.mails, "Called accepted, and no provider took it"
        elif outcome == "reached another way":
            assert person.by_letter or delivered_to & person.corrections, "Called reached, and nothing did"
        else:
            assert not person.by_letter, "A letter does not count"
            assert outcome != "dropped" or person.dropped or person.not_needed, "Dropped by nobody"
            assert outcome == "dropped" or not person.dropped, "Dropped on purpose, and called a failure"
            assert outcome != "rejected" or not person.row.is_usable, "Called rejected, with a good row"

    def at_rest(self, lines):
        """With nothing paused and time enough, the report knows all that the sandbox does."""
        for line in lines:
            person = self.person_on(line)
            if (person.row.address, person.row.name) in person.delivered:
                assert line["outcome"] in ("delivered", "reached another way"), "Delivered, and not reported"
            if person.row.is_usable and not (self.cancelled or person.dropped or person.by_letter):
                assert person.mails or person.not_needed, "A good row was never sent"
