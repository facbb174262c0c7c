"""What an operator can choose, what each choice does, and what it risks."""

from collections.abc import Callable
from dataclasses import dataclass

from notifications.ledger import actions
from notifications.ledger import forms as ledger_forms
from notifications.ledger.rules.duties import may_have_arrived
from notifications.ledger.rules.enums import Resolution
from notifications.ledger.rules.records import Notice
from reconcile.review import forms, provider_records

HANDLING, ASKING, SENDING, SETTLING = "Handling", "Find out more", "Send something", "Settle it on your word"
_UNTOLD = "the recipient may never have been told."


@dataclass(frozen=True)
class Choice:
    group: str
    verb: str
    key: str
    consequence: str
    risk: str
    done: str
    action: actions.CaseAction
    form: type[ledger_forms.DecisionForm] = ledger_forms.DecisionForm
    in_bulk: bool = True
    # The risk when the evidence shows that nothing arrived, where that is another.
    risk_if_none_arrived: str = ""
    # Called in place of the action, by a choice that must ask a provider first.
    service: Callable[..., None] | None = None

    @property
    def kind(self) -> str:
        return "danger" if self.group == SENDING else ""

    @property
    def decides(self) -> bool:
        return self.action.decides

    def risk_for(self, notice: Notice) -> str:
        return self.risk if may_have_arrived(notice) else self.risk_if_none_arrived or self.risk


CHOICES = {
    "take": Choice(
        HANDLING,
        "Take",
        "t",
        "Makes you the owner, so that colleagues and their bulk decisions leave it to you.",
        "",
        "The case is yours.",
        actions.take,
        forms.OptionalReasonForm,
    ),
    "assign": Choice(
        HANDLING,
        "Assign",
        "a",
        "Gives it to an operator, or puts it back in the queue.",
        "",
        "The owner is changed.",
        actions.assign,
        forms.AssignForm,
    ),
    "note": Choice(
        HANDLING,
        "Add a note",
        "m",
        "Puts a note in the timeline and decides nothing.",
        "",
        "The note is in the timeline.",
        actions.add_note,
        forms.NoteForm,
    ),
    "check": Choice(
        ASKING,
        "Check again",
        "c",
        "Asks the provider now. The case closes by itself if the answer settles it.",
        "a check cannot cause a duplicate. If it finds a failure, the approved policy carries on from there.",
        "The provider is being asked now. Its answer will appear in the timeline.",
        actions.check_again,
        forms.OptionalReasonForm,
    ),
    "attach": Choice(
        ASKING,
        "Attach a provider id",
        "i",
        "Looks up an id that you found in the provider's dashboard, and counts the answer as evidence.",
        "little. The id is refused unless its record carries our reference, or has this recipient, text and time.",
        "The provider knows that id, and its answer is in the timeline.",
        actions.attach_provider_id,
        forms.AttachForm,
        in_bulk=False,
        service=provider_records.verify_and_attach,
    ),
    "send": Choice(
        SENDING,
        "Send again",
        "s",
        "Sends the same stored content as a new attempt.",
        "if an earlier attempt did arrive, the recipient gets it twice.",
        "A new attempt is queued.",
        actions.send_again,
        forms.SendForm,
        risk_if_none_arrived="it may fail in the same way. The evidence shows that no earlier attempt arrived.",
    ),
    "fallback": Choice(
        SENDING,
        "Send the fallback",
        "f",
        "Sends the stored content for the next channel as a new attempt.",
        "if an earlier attempt did arrive, the recipient is told on both channels.",
        "The fallback is queued.",
        actions.send_fallback,
        forms.SendForm,
        risk_if_none_arrived="it may fail too. The evidence shows that no earlier attempt arrived.",
    ),
    "correct": Choice(
        SENDING,
        "Send to a corrected address",
        "r",
        "Sends the same stored content as a new, linked notice, and closes this one.",
        "whoever holds the new address can read it. The system that asked for the notice keeps the old address.",
        "A linked notice is queued for the corrected address.",
        actions.send_to_corrected_address,
        forms.CorrectionForm,
        in_bulk=False,
    ),
    "not-delivered-send": Choice(
        SENDING,
        "Attest not delivered and send again",
        "u",
        "Records, as your word, that it did not arrive, and sends the same stored content as a new attempt.",
        "if you are wrong, the recipient gets it twice.",
        "Your attestation is recorded, and a new attempt is queued.",
        actions.attest_not_delivered_and_send,
        forms.AttestAndSendForm,
    ),
    "delivered": Choice(
        SETTLING,
        "Attest delivered",
        "d",
        "Records, as your word, that it arrived. The notice shows as closed, since only a provider proves delivery.",
        f"if you are wrong, {_UNTOLD}",
        "Your attestation is recorded.",
        actions.attest_delivered,
        forms.AttestForm,
    ),
    "not-delivered": Choice(
        SETTLING,
        "Attest not delivered",
        "o",
        "Records, as your word, that it did not arrive, and sends nothing. A legal notice then gets a new case.",
        "the recipient stays untold.",
        "Your attestation is recorded.",
        actions.attest_not_delivered,
        forms.AttestForm,
    ),
    "contact": Choice(
        SETTLING,
        "Record a letter or call",
        "l",
        "Records that the recipient was told in another way, and closes the notice.",
        "the ledger holds only your word for it, so keep the receipt or the call log.",
        "The contact is recorded.",
        actions.record_contact,
        forms.ContactForm,
    ),
    "close": Choice(
        SETTLING,
        "Close",
        "x",
        "Ends the checks and sends nothing more, without saying whether it arrived.",
        _UNTOLD,
        "The case is closed.",
        actions.close,
        risk_if_none_arrived="the recipient stays untold.",
    ),
}

RESOLUTIONS: dict[str, str] = {
    Resolution.ANSWERED_BY_EVIDENCE: "Answered by later events",
    Resolution.SENT_AGAIN: "Sent again",
    Resolution.SENT_FALLBACK: "Fallback sent",
    Resolution.ADDRESS_CORRECTED: "Address corrected",
    Resolution.ATTESTED_DELIVERED: "Attested as delivered",
    Resolution.ATTESTED_NOT_DELIVERED: "Attested as not delivered",
    Resolution.TOLD_BY_LETTER: "Letter recorded",
    Resolution.TOLD_BY_CALL: "Call recorded",
    Resolution.CLOSED: "Closed",
}
