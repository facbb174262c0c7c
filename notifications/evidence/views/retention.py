from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from notifications.accounts.context import signed_in
from notifications.content.models import Template
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from notifications.evidence import retention
from notifications.evidence.models import RetentionPeriod


def _days(label: str, what_goes: str) -> forms.IntegerField:
    hint = f"{what_goes} Leave it empty to set no limit."
    return forms.IntegerField(
        label=label, help_text=hint, required=False, min_value=1, max_value=retention.LONGEST_DAYS
    )


class PeriodForm(forms.Form):
    own = forms.BooleanField(label="This template has periods of its own", required=False)
    content_days = _days(
        "Days to keep content", "Then the message, its data and providers' raw replies are purged."
    )
    record_days = _days(
        "Days to keep the record", "Then the whole notice is purged, with its address and its evidence."
    )
    understood = forms.BooleanField(
        label="I understand that whatever is older is purged within minutes, for good", required=False
    )

    def clean_understood(self) -> bool:
        days_changed = {"content_days", "record_days"} & set(self.changed_data)
        if not self.cleaned_data.get("own", True) and days_changed and not self.initial["own"]:
            self.add_error("own", "Tick this for the periods below to apply.")
        if not self.cleaned_data["understood"]:
            raise forms.ValidationError("Tick this to confirm.")
        return True


def overview() -> dict[str, Any]:
    periods = {period.template_id: period for period in RetentionPeriod.objects.all()}
    general = periods.get(None, RetentionPeriod())
    templates = [(t, periods.get(t.pk, general), t.pk in periods) for t in Template.objects.order_by("name")]
    return {"general": general, "templates": templates}


@requires(Permission.ADMINISTER)
def change(request: HttpRequest, key: str = "") -> HttpResponse:
    template = get_object_or_404(Template, key=key) if key else None
    period = retention.period_for(template)
    initial = {
        "own": bool(period.template_id),
        "content_days": period.content_days,
        "record_days": period.record_days,
    }
    form = PeriodForm(posted(request), initial=initial)
    if template is None:
        del form.fields["own"]
    if form.is_valid():
        with refusals_shown_on(form):
            given, by = form.cleaned_data, signed_in(request).actor
            if template and not given["own"]:
                retention.follow_instance(template, by=by)
            else:
                retention.set_period(template, given["content_days"], given["record_days"], by=by)
            messages.success(request, "The retention periods were saved.")
            return redirect("privacy")
    context = {
        "heading": f"Retention for “{template.name}”" if template else "Default retention",
        "consequence": "Days count from when a notice was due to be sent. Unsettled notices, and those under a legal"
        " hold, are kept.",
        "form": form,
        "verb": "Save",
        "back": reverse("privacy"),
    }
    return render(request, "console/confirm.html", context)
