"""What people do, through the console and the API. Add a rule here for each new action.

A rule picks its object by position, and does nothing if there is none, so that timing cannot change what Hypothesis
may draw.
"""

from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from notifications.core.addresses import recipient_key
from reconcile.job import Reconciler
from tests.stateful.machine import (
    ADDRESSES,
    POLICIES,
    Ledger,
    fates,
    manners,
    people,
    pick,
    positions,
    templates,
    troubles,
)
from tests.world import run_job

SENDING_CHOICES = ("send", "fallback", "not-delivered-send", "correct")
SETTLING_CHOICES = ("delivered", "not-delivered", "contact", "close", "check")


class Duties(Ledger):
    @initialize(template=templates, trouble=troubles)
    def begin(self, template, trouble):
        """A person has also taken the usual first step."""
        super().begin(template, trouble)
        self.the_promises_hold()
        if trouble == "scheduled":
            self.withdraw("once", 0, corrected=False)
        elif trouble == "blocked":
            self.copy("once", 0, "blocked")
        elif trouble == "took-and-dropped":
            self.pause("mail")

    @rule(position=positions)
    def cancel(self, position):
        if (notice := pick(self.notices, position)) and (
            answer := self._call(f"notices/{notice['id']}/cancel")
        ):
            self.judge.cancelled(self.judge.duty_of(notice["id"]), in_time=answer["in_time"])

    @rule(manner=manners, position=positions)
    def cancel_in_the_console(self, manner, position):
        if notice := pick(self.notices, position):
            duty = self.judge.duty_of(notice["id"])
            page = self._open("operator", "cancel-notice", notice["id"])
            self._submit(
                page,
                manner,
                lambda after: self.judge.cancelled(duty, in_time="Nothing reached" in after.text),
            )

    @rule(position=positions)
    def replace(self, position):
        if notice := pick(self.notices, position):
            duty = self.judge.duty_of(notice["id"])
            if self._post(duty.addresses, duty.template, replaces=notice["id"]):
                duty.ended, duty.replaced = "a replacement", True

    @rule()
    def let_the_index_lag_or_catch_up(self):
        self.index_lags = not self.index_lags

    @rule(manner=manners, position=positions, fate=fates)
    def copy(self, manner, position, fate):
        # Copies are at least five minutes apart.
        self._pass(minutes=6)
        if notice := pick(self.notices, position):
            duty, page = self.judge.duty_of(notice["id"]), self._open("support", "send-copy", notice["id"])
            if page.form:
                self._fate(duty.addresses[:1], fate)
            self._submit(page, manner, lambda _: duty.decide_to_send(page.text))

    @rule(manner=manners, position=positions, choice=st.sampled_from(SENDING_CHOICES))
    def send_from_a_case(self, manner, position, choice):
        if case := pick(self._list("cases"), position):
            duty = self.judge.duty_of(case["notice_id"])
            page = self._open("operator", "settle-case", case["id"], choice)
            typed = {"address": f"corrected{next(self.numbers)}@example.com"} if choice == "correct" else {}
            doubted = duty.notices[case["notice_id"]]["attempts"] if "send" in choice else []

            def decided(_):
                duty.denied |= choice == "not-delivered-send"
                duty.decide_to_send(page.text, doubted)

            self._submit(page, manner, decided, **typed)

    @rule(manner=manners, position=positions, choice=st.sampled_from(SETTLING_CHOICES))
    def settle_a_case(self, manner, position, choice):
        if case := pick(self._list("cases"), position):
            duty = self.judge.duty_of(case["notice_id"])

            def decided(_):
                duty.decided |= choice not in ("check", "not-delivered")
                duty.denied |= choice == "not-delivered"
                duty.attested |= choice in ("delivered", "contact")

            page = self._open("operator", "settle-case", case["id"], choice)
            self._submit(page, manner, decided, **({"means": "letter"} if choice == "contact" else {}))

    @rule(name=st.sampled_from(["mail", "text", *POLICIES]))
    def pause(self, name):
        self._pause_or_resume(name, "pause")
        self.judge.paused.add(name)

    @rule()
    def resume(self):
        self._resume()

    @rule(manner=manners, position=positions, corrected=st.booleans())
    def withdraw(self, manner, position, corrected):
        template = pick(list(self.judge.duties.values()), position).template
        number, word = self.revisions[template][-1]

        def withdrawn(_):
            self.judge.withdrawn.add(word)
            if corrected:
                self._release(template)

        self._submit(self._open("approver", "withdraw-revision", template, number), manner, withdrawn)

    @rule(manner=manners)
    def reissue(self, manner):
        for template, revisions in self.revisions.items():
            if revisions[-1][1] in self.judge.withdrawn:
                self._release(template)
            for number, word in revisions:
                if word in self.judge.withdrawn:
                    self._submit(self._open("approver", "reissue", template, number), manner)


class Stops(Ledger):
    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.imports = []
        # An undated import does not undo a lift, so it rightly adds nothing for these.
        self.lifted = set()

    @rule(person=people, text=st.sampled_from(["STOP", "Please stop", "Stop. Thank you", "ARRET"]))
    def text_stop(self, person, text):
        self._text(person[1], text)
        self.judge.grounds[person[1]].add("stop")

    @rule(person=people)
    def text_start(self, person):
        self._text(person[1], "START")
        self.judge.grounds[person[1]] &= {"by hand"}
        self.lifted.add(person[1])

    def _text(self, number, text):
        self.acted = True
        self.sandbox.reply(number, text)
        self.browser.cache_clear()
        self.move_clock(minutes=2)
        run_job(Reconciler)

    @rule(address=st.sampled_from(ADDRESSES))
    def suppress_by_hand(self, address):
        assert self._call(
            "suppressions", {"address": address, "reason": "opt_out", "scope": "all", "note": "Rang"}
        )
        self.judge.grounds[address].add("by hand")

    @rule(address=st.sampled_from(ADDRESSES))
    def lift(self, address):
        if self._call("suppressions/lift", {"addresses": [address], "note": "They asked"})["lifted"]:
            self.judge.grounds[address].clear()
            self.lifted.add(address)

    @rule(listed=st.lists(people, min_size=1, max_size=2, unique=True))
    def import_opt_outs(self, listed):
        numbers = [number for _, number in listed]
        file = SimpleUploadedFile("numbers.csv", "\n".join(["phone", *numbers]).encode())
        ground = f"import {next(self.numbers)}"

        def imported(job):
            self.imports.append((ground, job.reloaded().follow("See what each row did")))

        def checked(job):
            self._submit(job.reloaded().follow("See what each row would do"), then=imported)

        self._submit(self._open("operator", "import-suppressions"), then=checked, file=file, reason="opt_out")
        for number in set(numbers) - self.lifted:
            self.judge.grounds[number].add(ground)

    @rule(manner=manners, position=positions)
    def undo_an_import(self, manner, position):
        if not self.imports:
            return
        ground, result = pick(self.imports, position)

        def undone(_):
            for grounds in self.judge.grounds.values():
                grounds.discard(ground)

        self._submit(result.follow("See what it added").follow("Lift all"), manner, undone)


class Privacy(Ledger):
    @rule(days=st.sampled_from([(1, ""), (1, 2)]))
    def purge(self, days):
        page = self._open("admin", "retention")
        self._submit(page, content_days=days[0], record_days=days[1])
        self.move_the_clock({"days": 3})

    @rule(person=people)
    def hold(self, person):
        def placed(_):
            self.holds.append(person)

        page = self._open("admin", "place-hold", recipient=recipient_key(person[0]))
        self._submit(page, then=placed, leave_out=[], add=[], add_notice=[])

    @rule()
    def release_a_hold(self):
        def released(_):
            self.holds.pop()

        self._submit(self._open("admin", "holds").follow("Release the hold"), then=released)

    @rule(manner=manners, person=people)
    def erase(self, manner, person):
        def erased(_):
            assert person not in self.holds, "Erased under a legal hold"
            for duty in self.judge.duties.values():
                if duty.addresses == person:
                    duty.ended = "an erasure"

        key = recipient_key(person[0]).hex
        corrections = self._open("admin", "data-subject", key).choices("add_notice")
        self._submit(self._open("admin", "erase-data-subject", key, add_notice=corrections), manner, erased)


class Everything(Duties, Stops, Privacy):
    pass
