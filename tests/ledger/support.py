"""What the ledger's tests share."""

import html

from notifications.core.enums import Source
from notifications.ledger.findings import record_findings
from notifications.ledger.models import Attempt
from notifications.ledger.rules.provider_reports import Finding
from notifications.providers.base import Report
from notifications.sandbox.server import providers_toml

SHORT = {"poll_after": ["1 s"], "watch_after": []}


def report_on(notice, number=1, **said):
    attempt = Attempt.objects.get(notice_id=notice, number=number)
    assert record_findings([Finding(notice, attempt.id, Source.WEBHOOK, [Report(**said)])]) == []


def with_spare(world, first_url=None, spare="sandbox = true"):
    """Add a second email provider, and perhaps point the first somewhere else."""
    table = f'[spare]\nkind = "postmark"\nbase_url = "{world.sandbox.url}"\ntoken = "spare-token"\n{spare}\n'
    world.use_providers(f"{providers_toml(first_url or world.sandbox.url)}\n{table}")


def act(world, role, path, **fields):
    response = world.browser(role).post(f"/sending/{path}/", {"reason": "Incident 12", **fields}, follow=True)
    assert response.status_code == 200
    return html.unescape(response.text)


def notice_page(world, notice):
    return html.unescape(world.browser("support").get(f"/notices/{notice}/").text)


def providers_used(world, notice):
    return [attempt["provider"] for attempt in world.get(notice)["attempts"]]


def post_many(world, count, local="reader", **more):
    notices = [world.request(f"{local}+{n}@example.com", **more) for n in range(count)]
    return [
        item["notice"]["id"] for item in world.call("notices/batch", {"notices": notices}).json()["results"]
    ]
