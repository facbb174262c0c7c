from uuid import UUID

from django import template
from django.utils.html import format_html

from notifications.core.templatetags.console import link
from notifications.evidence import purged_notices
from notifications.ledger.models import Notice

register = template.Library()


@register.filter
def notice_exists(notice_id: UUID | str) -> bool:
    return Notice.objects.filter(pk=notice_id).exists()


@register.simple_tag(takes_context=True)
def notice_link(context: template.Context, text: object, notice_id: UUID | str) -> str:
    """`link`, for the id of a notice that may have been purged since."""
    if notice_exists(notice_id):
        return link(context, text, "notice", notice_id)
    fate = "purged" if purged_notices.is_purged(UUID(str(notice_id))) else "no longer on record"
    return format_html('{} <span class="muted">({})</span>', text, fate)
