"""The demo's mailing, taken through the same steps as any other. It goes only to the sandbox."""

import io

from django.db import transaction

from notifications.accounts.models import Person
from notifications.accounts.roles import Role
from notifications.content.models import Template
from notifications.core import clock
from notifications.mailings.models import Mailing
from notifications.mailings.uploads import command_line, services
from notifications.mailings.uploads.command_line import ColumnOptions

_ODD_ADDRESSES = {
    7: "seller-7+hard-bounce@example.com",
    12: "seller-12 at example.com",
    18: "seller-18+no-receipt@example.com",
}


@transaction.atomic
def add_mailing() -> None:
    template = Template.objects.filter(key="terms-change", released__isnull=False).first()
    author, approver = (Person.objects.filter(roles=[role]).first() for role in (Role.AUTHOR, Role.APPROVER))
    if Mailing.objects.exists() or not (template and author and approver):
        return
    lines = [
        f"S-{1000 + n},{_ODD_ADDRESSES.get(n, f'seller-{n}@example.com')},Seller {n},{('en', 'de', 'es')[n % 3]}"
        for n in range(1, 25)
    ]
    file = io.BytesIO("\n".join(["Seller ID,Email,Name,Language", *lines]).encode())
    options = ColumnOptions(values=[f"effective_date={clock.now().year + 1}-01-01"])
    request = command_line.FileRequest(file, "sellers.csv", options, template_key=template.key)
    upload = command_line.prepare(request, name="New seller terms", by=author.actor)
    Mailing.objects.filter(pk=upload.mailing_id).update(made_up=True)
    services.set_preparer(upload.id, by=author)
    services.confirm(upload.id, seen_digest=upload.digest, by=approver)
