"""The warnings shown at the top of each page. Apps register sources in their `console.py`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from django.http import HttpRequest

from notifications.core.batches import collecting_item_errors, skipping_on_error
from notifications.core.permissions import may_follow


@dataclass(frozen=True)
class Banner:
    text: str
    # The page that deals with it.
    url: str = ""
    link: str = ""
    # An alert says the same, so a page that shows alerts leaves this out.
    is_alert: bool = False
    # Only those who have it are shown the banner.
    permission: str = ""


# A source gives plain text where no page can help.
Source = Callable[[], Iterable[Banner | str]]
sources: list[Source] = []


def register(source: Source) -> Source:
    sources.append(source)
    return source


def for_page(request: HttpRequest, *, shows_alerts: bool) -> list[Banner]:
    lines: list[Banner | str] = []
    with collecting_item_errors() as errors:
        for source in sources:
            with skipping_on_error():
                lines += source()
    if errors:
        lines.append("Some warnings could not be read, so this page may leave one out. The log says why.")
    banners = (Banner(line) if isinstance(line, str) else line for line in lines)
    return [
        banner if banner.url and may_follow(request, banner.url) else replace(banner, url="")
        for banner in banners
        # That page says it at greater length.
        if banner.url != request.path and not (banner.is_alert and shows_alerts)
        if not banner.permission or request.user.has_perm(banner.permission)
    ]
