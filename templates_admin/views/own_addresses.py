from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from notifications.accounts.context import signed_in
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.permissions import Permission, requires
from templates_admin import own_addresses as templates_admin_own_addresses
from templates_admin.models import OwnAddress
from templates_admin.onboarding import progress
from templates_admin.views.own_mail import last_sent


class AddressForm(forms.Form):
    address = forms.CharField(label="Your email address or mobile number", max_length=400)


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=20, widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})
    )


@requires(Permission.REVIEW_TEMPLATES)
def own_addresses(request: HttpRequest) -> HttpResponse:
    person, is_code = signed_in(request), "code" in request.POST
    asking = AddressForm(None if is_code else posted(request))
    confirming = CodeForm(request.POST if is_code else None)
    if asking.is_valid():
        with refusals_shown_on(asking):
            templates_admin_own_addresses.send_code(person, asking.cleaned_data["address"])
            messages.success(request, "The code is queued. It works for 15 minutes.")
            return redirect("own-addresses")
    if confirming.is_valid():
        with refusals_shown_on(confirming):
            templates_admin_own_addresses.confirm(person, confirming.cleaned_data["code"])
            messages.success(request, "The address is verified.")
            return redirect("getting-started" if progress.is_guided(person) else "own-addresses")
    own = templates_admin_own_addresses.read(OwnAddress.objects.filter(person=person).order_by("channel"))
    context = {
        "own": own,
        "sent": last_sent(person, templates_admin_own_addresses.CODE_SENT, person.pk),
        "asking": asking,
        "confirming": confirming,
        "form": confirming if is_code else asking,
    }
    return render(request, "templates_admin/own_addresses.html", context)
