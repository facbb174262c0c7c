"""One mailing, its corrected files, and what people do about those whom it did not reach."""

from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from notifications.core import clock
from notifications.mailings.uploads.choices import Choices
from tests.mailings import support
from tests.stateful.machine import MOST_DAYS_TO_SETTLE, Instance, manners, pick, positions
from tests.stateful.mailing_judge import MailingJudge, Row

PEOPLE = 4
# What a file does to someone's row. One thing at a time, or a list without ids could not tell who it is.
EDITS = ("same", "same", "absent", "address", "value", "broken", "id")
FATES = ("delivered", "delivered", "hard-bounce", "soft-bounce", "no-receipt", "took-and-dropped")


def for_each_person(choices):
    return st.tuples(*[st.sampled_from(choices)] * PEOPLE)


class Mailings(Instance):
    def __init__(self, sandbox):
        super().__init__(sandbox, MailingJudge())
        self.mailing, self.lines, self.exported = None, [], []

    def _send(self):
        support.feed()
        super()._send()

    def _edited(self, number, edit):
        """Each row is an edit of the one that was confirmed last."""
        address = f"person{number}-{next(self.numbers)}@example.com"
        known = self.judge.people.get(number)
        row = known.row if known else Row(f"00{number + 1}", address, f"person{number}x value0x")
        if not row.is_usable:
            return row if edit in ("same", "broken") else row._replace(address=address)
        return {
            "address": row._replace(address=address),
            "value": row._replace(name=f"person{number}x value{next(self.numbers)}x"),
            "broken": row._replace(address=row.address.replace("@", " at ")),
            # As a spreadsheet does.
            "id": row._replace(id=row.id.lstrip("0")),
        }.get(edit, row)

    def _upload(self, edits, fates, manner, choices):
        rows = {number: self._edited(number, edit) for number, edit in enumerate(edits) if edit != "absent"}
        if not rows or self.judge.cancelled:
            return
        for number, row in rows.items():
            self._fate([row.address], fates[number])
        table = [
            ",".join(row if self.has_ids else row[1:])
            for row in (("recipient_id", "email", "name"), *rows.values())
        ]
        content = support.table(*table[1:], header=table[0])
        upload = support.checked(self.world, content, self.mailing, "terms", self.pace, choices)
        self.mailing = upload.mailing

        def confirmed(_):
            replaces = choices.earlier_files == "replace"
            self.judge.confirmed(rows, replaces=replaces, send_again=choices.send_again)

        self._submit(self._open("approver", "confirm-mailing-file", upload.id), manner, confirmed)

    @initialize(
        has_ids=st.booleans(),
        # None is rejected, as in `troubles`.
        start=st.sampled_from([None, "at once", "slowly", "paused", "provider paused"]),
        edits=for_each_person(("same", "same", "broken", "absent")),
        fates=for_each_person(FATES),
    )
    def begin(self, has_ids, start, edits, fates):
        """Rows are left waiting, queued or sent, for the next file to meet."""
        assume(start)
        self._set_up()
        self.world.release("terms", category="legal")
        self.has_ids, self.pace = has_ids, 1 if start == "slowly" else None
        self._upload(("same", *edits[1:]), fates, "once", Choices())
        if start == "paused":
            self.pause_or_resume("once")
        elif start == "provider paused":
            self.pause_or_resume_the_provider()

    @rule(
        edits=for_each_person(EDITS),
        fates=for_each_person(FATES),
        manner=manners,
        earlier_files=st.sampled_from(["replace", "add"]),
        send_again=st.sampled_from(["nobody", "nobody", "new-address", "changed"]),
    )
    def add_a_file(self, edits, fates, manner, earlier_files, send_again):
        self._upload(edits, fates, manner, Choices(earlier_files, look_alikes="same", send_again=send_again))

    @rule(edits=for_each_person(EDITS), fates=for_each_person(FATES))
    def replace_the_list(self, edits, fates):
        self.add_a_file(edits, fates, "once", "replace", "nobody")

    @rule(manner=st.sampled_from(["once", "twice"]))
    def pause_or_resume(self, manner):
        page = self._open(
            "operator",
            "resume-mailing" if "mailing" in self.judge.paused else "pause-mailing",
            self.mailing.id,
        )
        self._submit(page, manner, lambda _: self.judge.paused.symmetric_difference_update({"mailing"}))

    @rule()
    def pause_or_resume_the_provider(self):
        self._pause_or_resume("mail", "resume" if "mail" in self.judge.paused else "pause")
        self.judge.paused ^= {"mail"}

    @rule(manner=manners)
    def cancel(self, manner):
        def cancelled(_):
            self.judge.cancelled = True

        # Not sooner, since little can happen afterwards.
        if self.judge.files > 3:
            self._submit(self._open("operator", "cancel-mailing", self.mailing.id), manner, cancelled)

    @rule(
        manner=manners,
        position=positions,
        way=st.sampled_from(["correct", "correct", "letter", "not_needed"]),
    )
    def settle(self, manner, position, way):
        if not (line := pick(self.exported, position)):
            return
        person, address = self.judge.person_on(line), f"corrected{next(self.numbers)}@example.com"
        typed = {"correct": {"address": address}, "letter": {"on": clock.now().date()}}.get(way, {})

        def settled(_):
            person.by_letter |= way == "letter"
            person.not_needed |= way == "not_needed"
            if way == "correct":
                self.judge.corrected(person, address)

        page = self._open("operator", "settle-mailing-row", line["row_id"])
        assert page.form or "waiting to be sent" in page.text, "Not reached, and no way to settle it"
        self._submit(page, manner, settled, way=way, **typed)

    def _judge_step(self):
        self.lines = support.lines(self.world, self.mailing)
        exported = self.browser("operator").post(f"/mailings/{self.mailing.id}/not-reached/")
        self.exported = support.rows_of(exported.getvalue())
        self.figures = self.world.api.get(f"/api/v1/mailings/{self.mailing.id}").json()["people"]
        self.judge.reported(self.lines, self.figures, self.exported)

    def _judge_at_rest(self):
        if "mailing" in self.judge.paused:
            self.pause_or_resume("once")
        if "mail" in self.judge.paused:
            self.pause_or_resume_the_provider()
        for _ in range(MOST_DAYS_TO_SETTLE):
            self._pass(days=1)
            self._judge_all()
            if not self.figures["under_way"]:
                break
        assert not self.figures["under_way"], "Still under way after days"
        self.judge.at_rest(self.lines)
