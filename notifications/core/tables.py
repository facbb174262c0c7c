"""The console's one table."""

from django.utils.html import format_html
from django.utils.safestring import SafeString


def table(content: SafeString, caption: str, kind: str = "") -> SafeString:
    """`content` is a thead and a tbody. A `wordy` table stacks each cell below its name, not beside it."""
    return format_html(
        '<div class="table" role="region" aria-label="{0}" tabindex="0">'
        '<table class="{1}"><caption class="unseen">{0}</caption>{2}</table></div>',
        caption,
        kind,
        content,
    )
