"""The ledger's menu items, search results and banners."""

from collections.abc import Iterator

from django.urls import reverse
from django.utils.text import get_text_list

from notifications.core import banners, navigation, search, times
from notifications.core.banners import Banner
from notifications.core.labels import CHANNELS, STATUSES
from notifications.core.navigation import MenuItem, Section
from notifications.core.search import Hit
from notifications.jobs import workers
from notifications.ledger import selectors
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.models import Notice
from notifications.ledger.routing import pauses, queues
from notifications.ledger.routing.models import SendingPause
from notifications.ledger.summary import summaries
from notifications.ledger.timeline import next_step, sentences

navigation.register(
    MenuItem(Section.LOOK_UP, "Notices", "notices", place=1),
    MenuItem(Section.DELIVERY, "Pauses and routes", "sending", place=2),
)

_STALLED = (
    "No worker has reported for a minute, so notices are not being sent or checked."
    " They are still accepted. Whoever runs the server should read its log and restart it."
)


@search.register
def notices(text: str) -> Iterator[Hit]:
    for row in summaries(selectors.all_identified_by(text)):
        detail = f"{STATUSES[row.notice.status].label}. Asked for {times.format_time(row.notice.created_at)}."
        yield Hit(
            "Notice", f"{row.revision}, to {row.recipient}", reverse("notice", args=[row.notice.id]), detail
        )
    key = reference_hash(text)
    if Notice.objects.filter(reference_key=key).exists():
        yield Hit(
            "Reference", "The notices with this reference", reverse("notices", query={"match": key.hex})
        )


def _no_provider(channel: str) -> str:
    return (
        f"{CHANNELS[channel]} notices are waiting because no provider is set up for that channel."
        " Add one to providers.toml in the data folder."
    )


def _pause_warning(pause: SendingPause) -> str:
    if pause.cause == SendingPause.Cause.ACCOUNT_REFUSED:
        advice = "Check its credentials, credit and quota."
        return f"“{pause.provider}” refuses our account, so it is paused. {advice}"
    return f"{sentences.describe_pause(pause)} It sends nothing until it resumes."


@banners.register
def warnings() -> list[Banner]:
    unserved = next_step.channels_without_provider()
    waiting = {queue.channel for queue in queues.waiting()} if unserved else set()
    lines = [Banner(_no_provider(channel)) for channel in unserved if channel in waiting]
    in_force = pauses.current()
    # One line for each provider and one for all templates, however much is paused.
    paused = {each.provider: _pause_warning(each) for each in in_force if each.provider}
    way = (reverse("sending"), "See the pause")
    lines += [Banner(text, *way, is_alert=True) for text in paused.values()]
    if templates := [f"“{each.name}”" for each in in_force if not each.provider]:
        text = f"Notices of {get_text_list(templates, 'and')} are paused until a person resumes them."
        lines.append(Banner(text, *way))
    if workers.stalled_jobs():
        lines.append(Banner(_STALLED))
    return lines
