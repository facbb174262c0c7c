from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from notifications.accounts.context import signed_in
from notifications.core import sql, times
from notifications.core.encryption import keyring
from notifications.core.permissions import Permission, requires
from notifications.evidence.models import Seal, Verification
from notifications.evidence.seals import copies, signatures
from notifications.evidence.verification import results
from notifications.jobs import long_jobs

_JOB = "verify_record"


@requires(Permission.VIEW_AUDIT)
def overview(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        person = signed_in(request)
        under_way = long_jobs.running().filter(kind=_JOB, started_by=person).first()
        return redirect(
            "job", (under_way or long_jobs.start(_JOB, {}, title="Verify the record", by=person)).id
        )
    result = Verification.objects.order_by("id").last()
    last = Seal.objects.only("statement", "signature").order_by("number").last()
    context = {
        "result": result,
        "is_missing": results.has_failed() and not (result and result.problem_count),
        "outcome": result and results.outcome(result),
        "gaps": results.known_gaps(times.format_exact_time),
        "last": last,
        "last_at": last and last.made_at,
        "last_digest": last and signatures.digest(last.statement),
        "waiting": f"{sql.fetch('SELECT coalesce(sum(cardinality(ids)), 0) FROM evidence_waiting')[0][0]:,}",
        "fingerprint": signatures.fingerprint(signatures.public_key(keyring.in_force("signing"))),
        "file": settings.SEALS_FILE,
        "in_file": copies.last_in_file(),
        "webhook": copies.webhook_progress(),
    }
    return render(request, "evidence/integrity.html", context)
