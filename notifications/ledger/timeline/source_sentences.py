"""Timeline sentences for evidence that is not a provider's own report on a message."""

from notifications.core.enums import Source, State
from notifications.core.labels import REASONS
from notifications.ledger import models
from notifications.ledger.recording.observe import DKIM_SIGNED, UNVERIFIED
from notifications.ledger.rules.records import Attempt
from notifications.providers.mail import ADDS_FOOTER, BOUNCE_WITHOUT_CAUSE, TOO_LARGE


def describe(attempt: Attempt, observation: models.Observation) -> str:
    """Nothing where the general sentence fits."""
    who, what = f"“{attempt.provider}”", f"attempt {attempt.number}"
    match observation.source:
        case Source.SYSTEM if observation.status == DKIM_SIGNED:
            return f"We signed {what} with DKIM. A signature says nothing about delivery."
        case _ if observation.inferred and not observation.external_id:
            why = f": {REASONS[observation.reason]}" if observation.reason else ""
            return (
                f"{who} reported a bounce that names only the address{why}."
                f" It may be of {what} or of another mail, so it changes no state."
            )
        case Source.WEBHOOK if observation.code == UNVERIFIED:
            return (
                f"A webhook reported a problem with {what}. {who} does not sign these, so it was looked up."
            )
        case Source.SEND_REPLY if observation.code == TOO_LARGE:
            return f"{what} did not go, because the email and its attachments are larger than {who} takes."
        case Source.SEND_REPLY if observation.code == ADDS_FOOTER:
            return (
                f"{what} did not go, because {who} would add a footer to the approved wording."
                " The check-up says what to change."
            )
        case _ if observation.code == BOUNCE_WITHOUT_CAUSE:
            effect = (
                "With no delivery on record, it counts as a failure."
                if observation.state
                else "It changes nothing."
            )
            return (
                f"{who} lists {what} as bounced with no cause, which may be an out-of-office reply. {effect}"
            )
        case Source.UNSUBSCRIBE:
            return f"The recipient used the unsubscribe link in {what}."
        case Source.REPLAY if observation.state:
            return f"{who} answered the replay with its id for {what}."
        case Source.REPLAY:
            return f"{who} gave no id for the replay of {what}. That says nothing about the first request."
        case Source.MAIL:
            return _returned_mail(what, observation)
    return ""


def _returned_mail(what: str, observation: models.Observation) -> str:
    if observation.state == State.DELIVERED:
        return f"A mail server reported that {what} was delivered."
    if observation.state == State.ACCEPTED:
        return f"A mail server reported that it had taken {what}" + (
            " and is still trying." if observation.reason else "."
        )
    if observation.state:
        return f"A bounce came back for {what}: {REASONS[observation.reason]}."
    if observation.reason:
        return f"A report on {what} says that {REASONS[observation.reason]}."
    return f"A mail that is not a bounce came back for {what}. It changes nothing."
