from django.http import Http404, HttpRequest, StreamingHttpResponse
from ninja import Router

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.scopes import KeyScope
from notifications.core.api import PathId, Problem
from notifications.core.downloads import download
from notifications.core.ids import parse_id
from notifications.evidence.packs import builder
from notifications.ledger.models import Notice

router = Router(tags=["Evidence"])

ZIP = {
    "description": "The pack",
    "content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}},
}


@router.get(
    "/notices/{notice_id}/evidence",
    response={404: Problem},
    summary="Download an evidence pack",
    **needs(KeyScope.READ_EVIDENCE, responses={200: ZIP}),
)
def get_evidence(request: HttpRequest, notice_id: PathId) -> StreamingHttpResponse:
    """The evidence pack. It shows the address and the content, so the call goes on the audit trail."""
    key = parse_id(notice_id)
    if key is None or not (notices := Notice.objects.filter(pk=key)).exists():
        raise Http404
    return download(builder.export(notices, by=caller(request)), f"evidence-{key}.zip")
