"""The built-in alerts, in the console's words."""

from dataclasses import dataclass
from enum import StrEnum

from notifications.core.labels import Tone


class Kind(StrEnum):
    """The gravest first."""

    WENT_BACK = "database_went_back"
    VERIFICATION_FAILED = "verification_failed"
    TEMPLATE_ALTERED = "template_altered"
    JOB_STALLED = "job_stalled"
    STEP_FAILING = "step_failing"
    PROVIDER_PAUSED = "provider_paused"
    SENDS_FAILING = "sends_failing"
    NO_PROVIDER = "no_provider"
    CHECKS_REFUSED = "checks_refused"
    MAILING_PAUSED = "mailing_paused"
    RELEASE_HELD_BACK = "release_held_back"
    REPLIES_WAITING = "replies_waiting"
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


class News(StrEnum):
    """What a destination is told of an alert. Also the `type` of the webhook, and the action on the audit trail."""

    RAISED = "alert.raised"
    CLEARED = "alert.cleared"


# The kinds whose subject is a provider.
OF_A_PROVIDER = (
    Kind.PROVIDER_PAUSED,
    Kind.SENDS_FAILING,
    Kind.CHECKS_REFUSED,
    Kind.STUCK,
    Kind.BUDGETS_EXHAUSTED,
    Kind.FAILURES_ROSE,
    Kind.FAILURES_STOPPED,
    Kind.SILENT_WEBHOOK,
)


@dataclass(frozen=True)
class Condition:
    kind: Kind
    subject: str
    summary: str
    path: str = ""


@dataclass(frozen=True)
class Description:
    name: str
    # `{}` stands for the alert's subject.
    title: str
    tone: Tone
    advice: str
    link: str


DESCRIPTIONS: dict[str, Description] = {
    Kind.PROVIDER_PAUSED: Description(
        "Provider paused",
        "“{}” is paused",
        "bad",
        "Its notices wait or go to the channel's next provider, so do not post them again."
        " Find the cause, and resume it when it is well.",
        "See the pause",
    ),
    Kind.MAILING_PAUSED: Description(
        "Mailing paused",
        "A mailing has paused itself",
        "bad",
        "Its remaining recipients are not told until a person acts. Mend the cause and resume it, or cancel it.",
        "See the mailing",
    ),
    Kind.STUCK: Description(
        "Attempts stuck",
        "Attempts with “{}” are stuck",
        "warn",
        "They may have arrived, so do not send them again. Checks go on, and a case opens if they find nothing.",
        "See the notices",
    ),
    Kind.BUDGETS_EXHAUSTED: Description(
        "Checks ran out",
        "Checks with “{}” ran out without an answer",
        "review",
        "They may have arrived. Compare them with the provider's own records before you decide.",
        "Review the cases",
    ),
    Kind.FAILURES_ROSE: Description(
        "Failures rose",
        "Permanent failures with “{}” have risen",
        "bad",
        "Look at the reasons. If one template or list is the cause, pause that template.",
        "See the notices",
    ),
    Kind.FAILURES_STOPPED: Description(
        "Failure reports stopped",
        "“{}” has stopped reporting permanent failures",
        "warn",
        "Its bounce reports may no longer be reaching us. Check its webhook and its feeds.",
        "Go to the provider",
    ),
    Kind.SILENT_WEBHOOK: Description(
        "Webhook silent",
        "The webhook of “{}” is silent",
        "warn",
        "Check the webhook's address and secret at the provider, and that it includes delivery events.",
        "Go to the provider",
    ),
    Kind.DEADLINE_MISSED: Description(
        "Deadline missed",
        "Notices have missed their deadline",
        "review",
        "They may still have arrived. Decide whether to reach the recipients another way.",
        "Review the cases",
    ),
    Kind.OVERDUE: Description(
        "A day behind",
        "Notices are a day behind",
        "review",
        "Look for a pause, a channel with no provider, or lookups that keep failing.",
        "See what waits",
    ),
    Kind.INTAKE_REFUSED: Description(
        "Notices refused",
        "The API is refusing many notices",
        "warn",
        "A refused notice is not stored or sent. The caller was told why, and must post it again.",
        "",
    ),
    Kind.ENDPOINT_FAILING: Description(
        "Events not arriving",
        "Events are not reaching “{}”",
        "warn",
        "Notices are sent as usual, and its events are kept for 30 days. Tell whoever runs that system.",
        "See the endpoint",
    ),
    Kind.WENT_BACK: Description(
        "Database went back",
        "The database has gone back, and all sending is paused",
        "bad",
        "Notices are still accepted. Nothing is sent until an operator or an admin resumes under Recovery.",
        "Go to the recovery",
    ),
    Kind.VERIFICATION_FAILED: Description(
        "Verification failed",
        "The record failed its last verification",
        "bad",
        "Find out who changed the database. This clears when a verification passes.",
        "",
    ),
    Kind.TEMPLATE_ALTERED: Description(
        "Template altered",
        "“{}” was changed in the database",
        "bad",
        "Nothing unapproved is sent, and other templates go on. Find out who changed the database."
        " The template's page says how to go on.",
        "See the template",
    ),
    Kind.RELEASE_HELD_BACK: Description(
        "Release held back",
        "The scheduled release of “{}” was held back",
        "warn",
        "The earlier wording is still in use. An approver can release it all the same, set a new time or call it off.",
        "See the template",
    ),
    Kind.REPLIES_WAITING: Description(
        "Replies to read",
        "Replies may be requests to stop",
        "review",
        "Notices to the senders go on until a person decides. Read each reply, and suppress its sender or dismiss it.",
        "Read the replies",
    ),
    Kind.JOB_STALLED: Description(
        "Job stalled",
        "The “{}” job has stalled",
        "bad",
        "Notices are still accepted. Read the worker's log, and restart it.",
        "",
    ),
    Kind.STEP_FAILING: Description(
        "Background work failing",
        "Background work keeps failing: {}",
        "bad",
        "It is tried again by itself, and other work goes on. Tell whoever runs this instance.",
        "",
    ),
    Kind.SENDS_FAILING: Description(
        "Sends failing",
        "Sends through “{}” are failing",
        "bad",
        "Read the provider's reply in a notice's timeline. To keep more from failing, pause the provider.",
        "Go to the provider",
    ),
    Kind.NO_PROVIDER: Description(
        "No provider",
        "Notices wait for a provider of {}",
        "bad",
        "They are sent once providers.toml has one.",
        "Go to the providers",
    ),
    Kind.CHECKS_REFUSED: Description(
        "Checks refused",
        "“{}” refuses our checks",
        "warn",
        "Sending goes on, with no word of delivery from checks. Give its credentials the right to read.",
        "Go to the provider",
    ),
    Kind.TEST: Description("Test", "This is a test of alerts", "info", "There is nothing to do.", ""),
}
