"""The console's components. Every template has them without loading."""

from datetime import datetime
from typing import Any

from django import template
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from notifications.core import banners, labels, navigation, permissions, tables, times
from notifications.core.notes.masking import mask_text
from notifications.core.submissions import TOKEN_FIELD, Token, hash_state

register = template.Library()
register.simple_block_tag(tables.table)


@register.filter
def when(moment: datetime | None, style: str = "") -> str:
    """A time in the reader's zone, with the zone named. `exact` adds the seconds."""
    if moment is None:
        return ""
    shown = times.format_exact_time(moment) if style == "exact" else times.format_time(moment)
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(timespec="seconds"), shown)


@register.simple_tag(takes_context=True)
def form_token(context: template.Context, state: object = None) -> SafeString:
    """The hidden fields of a form that posts.

    On another page than its action's own, `state` is what that action's `get_state` must still return.
    """
    request = context["request"]
    if state is not None:
        token = Token.issue(request, hash_state(state))
    elif "seen_state" in context:
        token = getattr(request, "kept_token", None) or Token.issue(
            request, context["seen_state"], request.path
        )
    else:
        token = Token.issue(request, {})
    field = '<input type="hidden" name="{}" value="{}" autocomplete="off">'
    return format_html(field * 2, "csrfmiddlewaretoken", get_token(request), TOKEN_FIELD, token)


@register.filter
def masked(text: str | None) -> str:
    """Typed text with its addresses and phone numbers masked."""
    return mask_text(text or "")


@register.simple_tag(takes_context=True)
def note(context: template.Context, text: str | None, note_id: object = None, revealed: bool = False) -> str:
    """A note as a masked quotation. Given its id it may add a form to reveal it, so it then goes in no form."""
    if not text:
        return ""
    if revealed:
        return format_html('<blockquote dir="auto">{}</blockquote>', text)
    button = reveal_button(context, text, note_id)
    return format_html('<blockquote dir="auto">{}</blockquote>{}', mask_text(text), button)


@register.simple_tag(takes_context=True)
def reveal_button(context: template.Context, text: str, note_id: object, what: str = "this note") -> str:
    """Nothing if the text has nothing to mask, or for those who may not reveal it."""
    request = context.get("request")
    if not (note_id and request and may(request, permissions.Permission.REVEAL)) or mask_text(text) == text:
        return ""
    return format_html(
        '<form method="post" action="{}" class="small reveal">{}<button class="as-link">Reveal {}</button></form>',
        reverse("reveal-note", args=[note_id], query={"back": request.get_full_path()}),
        form_token(context),
        what,
    )


@register.simple_tag
def zone() -> str:
    return times.zone_in_words(str(timezone.get_current_timezone()))


@register.simple_tag
def tag(label: str, tone: str = "neutral") -> SafeString:
    return format_html('<span class="tag tag-{}">{}</span>', tone, label)


@register.filter
def state_tag(state: str) -> SafeString:
    return tag(labels.STATES[state].label, labels.STATES[state].tone)


@register.filter
def status_tag(status: str) -> SafeString:
    return tag(labels.STATUSES[status].label, labels.STATUSES[status].tone)


@register.filter
def channel_name(channel: str) -> str:
    return labels.CHANNELS[channel]


@register.filter
def reason_words(reason: str) -> str:
    return labels.REASONS.get(reason, reason.replace("_", " "))


@register.filter
def may(request: Any, permission: str) -> bool:
    return permissions.has(request, permissions.Permission(permission))


@register.simple_tag(takes_context=True)
def link(context: template.Context, text: object, url_name: str, *args: object) -> SafeString:
    """A link for those who may follow it, and plain text for the others."""
    url = reverse(url_name, args=args)
    if permissions.may_follow(context["request"], url):
        return format_html('<a href="{}">{}</a>', url, text)
    return format_html("{}", text)


@register.simple_tag(takes_context=True)
def button(context: template.Context, text: str, url_name: str, *args: object, kind: str = "") -> str:
    """A link that looks like a button, or nothing for those who may not follow it."""
    url = reverse(url_name, args=args)
    if permissions.may_follow(context["request"], url):
        return format_html('<a class="button {}" href="{}">{}</a>', kind, url, text)
    return ""


@register.simple_tag(takes_context=True)
def menu(context: template.Context) -> list[navigation.MenuItem]:
    return navigation.menu_for(context["request"])


@register.filter
def layout(request: Any) -> str:
    """The base template of an error page: with the menu only for someone who is fully signed in."""
    signed_in = (
        getattr(request, "resolver_match", None)
        and hasattr(request, "user")
        and request.user.is_authenticated
    )
    return "console/base.html" if signed_in and not hasattr(request, "must_enrol") else "console/frame.html"


@register.filter
def is_current(item: navigation.MenuItem, path: str) -> bool:
    return path == item.url or (item.url != "/" and path.startswith((item.url, *item.also_under)))


@register.simple_tag(takes_context=True)
def warnings(context: template.Context) -> list[banners.Banner]:
    return banners.for_page(context["request"], shows_alerts="alerts" in context)
