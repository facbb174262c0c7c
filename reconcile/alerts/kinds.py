"""The built-in alerts, in the console's words."""

from dataclasses import dataclass
from enum import StrEnum

from notifications.console.words import Tone


class Kind(StrEnum):
    """The gravest first."""

    WENT_BACK = "database_went_back"
    PROVIDER_PAUSED = "provider_paused"
    MAILING_PAUSED = "mailing_paused"
    STUCK = "stuck"
    BUDGETS_EXHAUSTED = "budgets_exhausted"
    FAILURES_ROSE = "permanent_failures_rose"
    FAILURES_STOPPED = "permanent_failures_stopped"
    SILENT_WEBHOOK = "silent_webhook"
    DEADLINE_MISSED = "deadline_missed"
    OVERDUE = "overdue"
    INTAKE_REFUSED = "intake_refused"
    ENDPOINT_FAILING = "endpoint_failing"
    TEST = "test"


@dataclass(frozen=True)
class About:
    name: str
    # `{}` stands for the provider, or the endpoint.
    title: str
    tone: Tone
    advice: str
    link: str


ABOUT: dict[str, About] = {
    Kind.PROVIDER_PAUSED: About(
        "Provider paused",
        "“{}” is paused",
        "bad",
        "Its notices wait or go to the channel's next provider, so do not post them again."
        " Find the cause, and resume it when it is well.",
        "See the pause",
    ),
    Kind.MAILING_PAUSED: About(
        "Mailing paused",
        "A mailing has paused itself",
        "bad",
        "Its remaining recipients are not told until a person acts. Mend the cause and resume it, or cancel it.",
        "See the mailing",
    ),
    Kind.STUCK: About(
        "Attempts stuck",
        "Attempts with “{}” are stuck",
        "warn",
        "They may have arrived, so do not send them again. Checks go on, and a case opens if they find nothing.",
        "See the notices",
    ),
    Kind.BUDGETS_EXHAUSTED: About(
        "Checks ran out",
        "Checks with “{}” ran out without an answer",
        "review",
        "They may have arrived. Compare them with the provider's own records before you decide.",
        "Review the cases",
    ),
    Kind.FAILURES_ROSE: About(
        "Failures rose",
        "Permanent failures with “{}” have risen",
        "bad",
        "Look at the reasons. If one template or list is the cause, pause that template.",
        "See the notices",
    ),
    Kind.FAILURES_STOPPED: About(
        "Failure reports stopped",
        "“{}” has stopped reporting permanent failures",
        "warn",
        "Its bounce reports may no longer be reaching us. Check its webhook and its feeds.",
        "Go to the provider",
    ),
    Kind.SILENT_WEBHOOK: About(
        "Webhook silent",
        "The webhook of “{}” is silent",
        "warn",
        "Check the webhook's address and secret at the provider, and that it includes delivery events.",
        "Go to the provider",
    ),
    Kind.DEADLINE_MISSED: About(
        "Deadline missed",
        "Notices have missed their deadline",
        "review",
        "They may still have arrived. Decide whether to reach the recipients another way.",
        "Review the cases",
    ),
    Kind.OVERDUE: About(
        "A day behind",
        "Notices are a day behind",
        "review",
        "Look for a pause, a channel with no provider, or lookups that keep failing.",
        "Review the cases",
    ),
    Kind.INTAKE_REFUSED: About(
        "Notices refused",
        "The API is refusing many notices",
        "warn",
        "A refused notice is not stored or sent. The caller was told why, and must post it again.",
        "",
    ),
    Kind.ENDPOINT_FAILING: About(
        "Events not arriving",
        "Events are not reaching “{}”",
        "warn",
        "Notices are sent as usual, and its events are kept for 30 days. Tell whoever runs that system.",
        "See the endpoint",
    ),
    Kind.WENT_BACK: About(
        "Database went back",
        "The database has gone back, and all sending is paused",
        "bad",
        "Notices are still accepted. Nothing is sent until an operator or an admin resumes under Recovery.",
        "Go to the recovery",
    ),
    Kind.TEST: About("Test", "This is a test of alerts", "info", "There is nothing to do.", ""),
}
