"""An event's sentence, and the link to a history, for any page."""

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from notifications.core.audit.history import History
from notifications.core.audit.registry import Name
from notifications.core.audit.sentences import DescribedEvent
from notifications.core.permissions import Permission, has, may_follow

register = template.Library()


@register.simple_tag(takes_context=True)
def name_link(context: template.Context, name: Name) -> SafeString:
    if name.url and may_follow(context["request"], name.url):
        return format_html('<a href="{}"><bdi>{}</bdi></a>', name.url, name.text)
    return format_html("{}", name.text)


@register.simple_tag(takes_context=True)
def sentence(context: template.Context, row: DescribedEvent) -> SafeString:
    rest = format_html_join("", "{}", ([name_link(context, part)] for part in row.parts))
    return format_html("<strong><bdi>{}</bdi></strong> {}.", row.actor, rest)


@register.simple_tag(takes_context=True)
def history_button(context: template.Context, kind: str, key: object, *, looks: bool = False) -> str:
    """Nothing for those who may not read the audit trail."""
    if not has(context["request"], Permission.VIEW_AUDIT):
        return ""
    text = "See everyone who has looked" if looks else "History"
    return format_html('<a class="button" href="{}">{}</a>', History(kind, str(key)).url(looks=looks), text)
