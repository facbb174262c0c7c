"""Hands a template's own file to whoever writes or reviews it."""

from django.http import Http404, HttpRequest, HttpResponse

from notifications.content import attachment_storage
from notifications.content.models import DraftVersion, Revision
from notifications.core import downloads
from notifications.core.permissions import Permission, requires
from templates_admin.views.base import find_template


@requires(Permission.VIEW_TEMPLATES)
def download(request: HttpRequest, key: str, sha256: str, name: str) -> HttpResponse:
    template = find_template(key)
    files = (
        file
        for model in (DraftVersion, Revision)
        for holder in model.objects.filter(template=template, document_json__contains=sha256).iterator(1)
        for file in holder.document.attachments
    )
    is_named = any((file.sha256, file.name) == (sha256, name) for file in files)
    if not (is_named and (content := attachment_storage.read(template.pk, sha256))):
        raise Http404
    return downloads.attachment(content, name)
