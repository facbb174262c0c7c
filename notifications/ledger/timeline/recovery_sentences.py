"""Timeline sentences for what follows a restore."""

from django.utils.text import get_text_list

from notifications.ledger import models
from notifications.ledger.rules.enums import Act, Stop

_SEARCHES = {
    "not_found": "{} showed no record of its next attempts, which does not prove that none was sent.",
    "lookalike": "{} has a message with the same recipient and text, which may be another notice's.",
    "no_answer": "{} did not answer.",
    "no_search": "{} cannot be searched.",
}


def describe(what: str, decision: models.Decision) -> str:
    """Nothing for another kind of decision."""
    match decision.act:
        case Act.HELD:
            return (
                f"{what} was held, because the database went back and it may have gone out in the lost time."
            )
        case Act.SEARCHED:
            results = [
                sentence.format(get_text_list([f"“{name}”" for name in decision.detail[result]], "and"))
                for result, sentence in _SEARCHES.items()
                if decision.detail[result]
            ]
            return " ".join(["The search for what a restore lost has ended.", *results])
        case Act.RELEASED:
            return f"{what} is no longer held."
        case Act.RECOVERED:
            return (
                f"{what} turned out to have been sent in the time that a restore lost."
                " When it was handed over is an estimate."
            )
        case Act.CANCELLED if decision.cause == Stop.LOST:
            return f"{what} will not be sent from here. A restore has lost whether it was sent before."
    return ""
