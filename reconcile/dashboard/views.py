from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from notifications.core import clock
from notifications.core.batches import skipping_on_error
from notifications.core.permissions import Permission, htmx_of, requires
from notifications.evidence.models import RetentionPeriod
from notifications.ledger.stats import tallies
from reconcile.alerts.selectors import alerts_now
from reconcile.dashboard import tiles
from reconcile.dashboard.filters import TallyFilter
from reconcile.dashboard.history import History, percentile


@requires(Permission.VIEW_CASES)
def dashboard(request: HttpRequest) -> HttpResponse:
    # The workers fold too, but the page must be right when they have stalled.
    up_to_date = False
    with skipping_on_error():
        up_to_date = tallies.fold()
    now = clock.now()
    context = {
        "up_to_date": up_to_date,
        "alerts": alerts_now(now),
        "tiles": tiles.current_tiles(now),
        "now": now,
    }
    if htmx_of(request).target == "present":
        return render(request, "dashboard/present.html", context)
    filters = TallyFilter(request.GET.dict(), now)
    history = History(filters.qs, filters.chosen_period, filters.edges, filters.chosen_template)
    times = history.delivery_times()
    past = {
        "filters": filters.form,
        "history": history,
        "statuses": history.statuses(),
        "delivery_times": times,
        "some_purged": RetentionPeriod.objects.filter(
            record_days__lte=(now - filters.edges[0]).days
        ).exists(),
        "median": percentile(times, 0.5),
        "slow": percentile(times, 0.95),
    }
    return render(request, "dashboard/dashboard.html", context | past)
