"""The pages that list and show clauses and layouts."""

from collections import Counter
from typing import Any

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.html import escape
from django.utils.safestring import SafeString

from notifications.content.document import SharedWording
from notifications.content.engine import shared as engine
from notifications.content.languages import language_name
from notifications.content.services import releases
from notifications.content.shared import selectors, usage
from notifications.content.shared.models import SharedVersion
from notifications.content.shared.usage import Stage
from notifications.content.translations import selectors as translations
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import events_on
from notifications.core.audit.sentences import DescribedEvent, describe
from notifications.core.middleware import allow_framed_mail
from notifications.core.notes.selectors import Note, note_of_each
from notifications.core.permissions import Permission, requires
from templates_admin.comparison import redline, word_diff
from templates_admin.shared.progress import status_of_version

_MOST_EVENTS = 30


def timeline(condition: Q) -> list[tuple[DescribedEvent, Note | None]]:
    """The latest of these events, each with its note."""
    events = list(AuditEvent.objects.filter(condition).order_by("-id")[:_MOST_EVENTS])
    notes = note_of_each(events)
    return [(each, notes.get(each.event)) for each in describe(events)]


def summaries(change_set_ids: list[int]) -> dict[int, Note]:
    events = AuditEvent.objects.filter(events_on("change_set", change_set_ids), action="change_set.submitted")
    return {int(event.object_id): note for event, note in note_of_each(events).items()}


@requires(Permission.VIEW_TEMPLATES)
def shared_list(request: HttpRequest) -> HttpResponse:
    releases.record_due()
    in_use, uses, rows = selectors.versions_in_use(), usage.uses_by_key(), []
    for key, newest in selectors.newest_versions().items():
        shown = in_use.get(key, newest)
        released = [use for use in uses.get(key, ()) if use.stage == Stage.RELEASED]
        rows.append(
            {
                "version": shown,
                "is_in_use": key in in_use,
                "languages": sorted(map(language_name, shown.wording.wording)),
                "outdated": translations.languages_of(translations.in_version(shown)),
                "released": len(released),
                "behind": sum(use.document.shared[key] != shown.wording for use in released),
                "newest": None if newest == in_use.get(key) else newest,
                "status": status_of_version(newest, in_use.get(key)),
            }
        )
    return render(request, "templates_admin/shared/list.html", {"rows": rows})


def source_changes(before: SharedWording | None, after: SharedWording) -> list[tuple[str, SafeString]]:
    """For `source.html`: each language whose typed text differs, with the differences marked."""

    def typed(wording: SharedWording | None, locale: str) -> str:
        text = wording.wording.get(locale) if wording else None
        return text.body + text.html if text else ""

    found = []
    for locale in {**after.wording, **(before.wording if before else {})}:
        if (old := typed(before, locale)) != (new := typed(after, locale)):
            found.append(
                (
                    language_name(locale),
                    word_diff.as_html(word_diff.compare(old, new)) if before else escape(new),
                )
            )
    return found


def _text_context(version: SharedVersion, before: SharedVersion | None) -> dict[str, Any]:
    return {
        "version": version,
        "before": before,
        "sources": source_changes(before.wording if before else None, version.wording),
        "redline": redline.of_shared(
            version.key, before.wording if before else None, version.wording, selectors.library()
        ),
    }


@requires(Permission.VIEW_TEMPLATES)
def shared_detail(request: HttpRequest, key: str) -> HttpResponse:
    releases.record_due()
    if not (versions := list(selectors.versions_of(key))):
        raise Http404
    library = selectors.versions_in_use()
    in_use, uses = library.get(key), usage.uses_by_key().get(key, [])
    # Where two versions have the same text, the one in use wins, and then the newer.
    by_hash = {each.hash: each for each in (*reversed(versions), *filter(None, [in_use]))}
    change_set_ids = [each.change_set_id for each in versions]
    notes = summaries(change_set_ids)
    context = {
        **_text_context(in_use or versions[0], None),
        "in_use": in_use,
        "newest": versions[0],
        "versions": [
            (each, status_of_version(each, in_use), notes.get(each.change_set_id)) for each in versions
        ],
        "uses": [(use, by_hash.get(use.document.shared[key].hash), use.through(key)) for use in uses],
        "stages": Counter(use.stage for use in uses).most_common(),
        "used_in": [
            other
            for other, each in library.items()
            if any(
                use.key == key
                for text in each.wording.wording.values()
                for use in engine.uses(text.body + text.html)
            )
        ],
        "events": timeline(
            events_on("change_set", change_set_ids)
            | events_on("shared", [key]) & Q(action="shared.put_in_use")
        ),
    }
    return allow_framed_mail(render(request, "templates_admin/shared/detail.html", context))


@requires(Permission.VIEW_TEMPLATES)
def version_detail(request: HttpRequest, key: str, number: int) -> HttpResponse:
    version = get_object_or_404(selectors.versions_of(key), number=number)
    context = {
        **_text_context(version, selectors.version_before(version)),
        "status": status_of_version(version, selectors.versions_in_use().get(key)),
        "summary": summaries([version.change_set_id]).get(version.change_set_id),
    }
    return allow_framed_mail(render(request, "templates_admin/shared/version.html", context))
