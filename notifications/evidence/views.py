"""The console pages for integrity, packs and retention."""

from functools import cached_property
from http import HTTPStatus
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.defaults import page_not_found

from notifications.content.models import Template
from notifications.core import clock, times
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.downloads import download
from notifications.core.permissions import Permission, has
from notifications.evidence import purged_notices, retention
from notifications.evidence.forms import MOST_BYTES, PackForm, PeriodForm
from notifications.evidence.models import Seal, Verification
from notifications.evidence.packs import builder, checker
from notifications.evidence.seals import chain, copies, signatures
from notifications.evidence.verification import results, verifier
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.models import Notice


class IntegrityView(ActionView):
    """Shows the last verification and the state of the seals, and starts a verification."""

    permission, template_name, back = Permission.VIEW_AUDIT, "evidence/integrity.html", "integrity"

    def get_lock_name(self) -> str:
        return self.request.path

    def act(self, form: forms.Form) -> HttpResponse:
        return redirect("job", verifier.start_job(self.person).id)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        result = Verification.objects.order_by("id").last()
        last = Seal.objects.only("statement").order_by("number").last()
        return super().get_context_data(**kwargs) | {
            "result": result,
            "is_missing": results.has_failed() and not (result and result.problem_count),
            "outcome": result and results.outcome(result),
            "gaps": results.known_gaps(times.format_exact_time),
            "last": last,
            "last_digest": last and signatures.digest(last.statement),
            "waiting": chain.count_waiting(),
            "fingerprint": chain.key_fingerprint(),
            "file": settings.SEALS_FILE,
            "in_file": copies.last_in_file(),
            "webhook": copies.webhook_progress(),
        }


class CheckPackView(ActionView):
    """Checks an uploaded pack, for those who have no command line."""

    permission, form_class, template_name = Permission.REVEAL, PackForm, "evidence/check_pack.html"
    repeatable = True

    def act(self, form: PackForm) -> HttpResponse:
        return self.show_form(form, verdict=checker.check_upload(form.cleaned_data["pack"], MOST_BYTES))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(fingerprint=chain.key_fingerprint(), **kwargs)


class NoticePackView(ButtonView):
    permission, model, back = Permission.REVEAL, Notice, "notice"
    repeatable = True

    def act(self, form: forms.Form) -> HttpResponseBase:
        pk = self.object.pk
        return download(builder.export(Notice.objects.filter(pk=pk), by=self.actor), f"evidence-{pk}.zip")


class FilteredPackView(ButtonView):
    """A pack of whatever the list of notices shows under the same query, a recipient's search included."""

    permission, repeatable = Permission.REVEAL, True

    def get_back_url(self) -> str:
        return reverse("notices", query=self.request.GET)

    def act(self, form: forms.Form) -> HttpResponseBase:
        pieces = builder.export(NoticeFilter(self.request.GET).qs, by=self.actor)
        return download(pieces, f"evidence-{clock.now():%Y-%m-%d-%H%M%S}.zip")


class RetentionView(ActionView):
    """Sets the periods of the template in the URL, or else the default ones."""

    permission, form_class, back = Permission.ADMINISTER, PeriodForm, "privacy"
    heading, verb, success_message = "{view.title}", "Save", "The retention periods were saved."
    consequence = (
        "Days count from when a notice was due to be sent. Unsettled notices, and those under a legal hold,"
        " are kept."
    )

    @cached_property
    def title(self) -> str:
        return f"Retention for “{self.object.name}”" if self.object else "Default retention"

    def get_object(self) -> Template | None:
        return get_object_or_404(Template, key=self.kwargs["key"]) if self.kwargs else None

    def get_initial(self) -> dict[str, Any]:
        period = retention.period_for(self.object)
        return {
            "own": bool(period.template_id),
            "content_days": period.content_days,
            "record_days": period.record_days,
        }

    def get_state(self) -> object:
        return self.get_initial()

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        if self.object is None:
            del form.fields["own"]
        return form

    def act(self, form: PeriodForm) -> None:
        given = form.cleaned_data
        if self.object and not given["own"]:
            retention.follow_instance(self.object, by=self.actor)
        else:
            retention.set_period(self.object, given["content_days"], given["record_days"], by=self.actor)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The console's 404. Every address under a purged notice's page says what became of it."""
    match = request.resolver_match
    is_notices = (
        match and match.route.startswith("notices/<uuid:pk>/") and has(request, Permission.VIEW_NOTICES)
    )
    if match and is_notices and (purged := purged_notices.find(match.kwargs["pk"])):
        return render(request, "evidence/purged_notice.html", {"purged": purged}, status=HTTPStatus.GONE)
    return page_not_found(request, exception)
