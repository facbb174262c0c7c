from datetime import date

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Field, Query, Router, Schema

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.scopes import KeyScope
from notifications.core.api import PathId, Problem, refuse_unknown_filters
from notifications.core.downloads import download
from notifications.evidence.api import ZIP
from notifications.mailings.api import mailing_or_404
from notifications.mailings.reports import report

router = Router(tags=["Mailings"])


class ReportQuery(Schema):
    as_of: date | None = Field(
        None, description="The end of this day in the instance's zone. If left out, now."
    )


@router.get(
    "/mailings/{mailing_id}/report",
    response={404: Problem, 422: Problem},
    summary="Download a mailing's report",
    **needs(KeyScope.READ_EVIDENCE, responses={200: ZIP}),
)
def get_mailing_report(
    request: HttpRequest, mailing_id: PathId, query: Query[ReportQuery]
) -> StreamingHttpResponse:
    """A signed pack with a line for each row, as of the end of a day or now. The call goes on the audit trail."""
    refuse_unknown_filters(request, query)
    mailing = mailing_or_404(mailing_id)
    return download(report.export(mailing, query.as_of, by=caller(request)), f"mailing-{mailing.id}.zip")
