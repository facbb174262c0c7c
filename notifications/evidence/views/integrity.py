from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from notifications.accounts.context import signed_in
from notifications.core import sql, times
from notifications.core.encryption import keyring
from notifications.core.permissions import Permission, requires
from notifications.evidence.models import Seal, Verification
from notifications.evidence.seals import copies, signing
from notifications.evidence.verification import last_result, run
from notifications.jobs.long import jobs

_JOB = "verify_record"


def warnings() -> list[str]:
    if last_result.has_failed():
        return [
            "The record failed its last verification. An auditor or an admin can see why under Integrity."
        ]
    return []


@requires(Permission.VIEW_AUDIT)
def overview(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        person = signed_in(request)
        under_way = jobs.running().filter(kind=_JOB, started_by=person).first()
        return redirect("job", (under_way or jobs.start(_JOB, {}, title="Verify the record", by=person)).id)
    result = Verification.objects.order_by("id").last()
    last = Seal.objects.only("statement", "signature").order_by("number").last()
    context = {
        "result": result,
        "is_missing": last_result.has_failed() and not (result and result.problem_count),
        "outcome": result and run.outcome(result),
        "gaps": run.known_gaps(times.exactly),
        "last": last,
        "last_at": last and last.made_at,
        "last_digest": last and signing.digest(last.statement),
        "waiting": f"{sql.fetch('SELECT coalesce(sum(cardinality(ids)), 0) FROM evidence_waiting')[0][0]:,}",
        "fingerprint": signing.fingerprint(signing.public_key(keyring.in_force("signing"))),
        "file": settings.SEALS_FILE,
        "in_file": copies.last_in_file(),
        "webhook": copies.webhook_progress(),
    }
    return render(request, "evidence/integrity.html", context)
