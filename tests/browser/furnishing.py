"""Gives an instance one of everything, with long and non-Latin names, and tours it on the way."""

import io
import re
from datetime import timedelta
from ipaddress import ip_network
from unittest.mock import patch

from allauth.mfa.models import Authenticator
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client, override_settings

from notifications.accounts import services
from notifications.accounts.models import Instance, Person
from notifications.accounts.roles import Role
from notifications.content.models import Template
from notifications.content.services.drafts import save_draft
from notifications.core import banners, clock
from notifications.core.audit.services import COMMAND_LINE, SYSTEM
from notifications.ledger.unsubscribe_links import url_for
from notifications.mailings.models import Mailing
from notifications.mailings.uploads import services as uploads_services
from notifications.suppression.models import Suppression
from reconcile.alerts import destinations
from reconcile.alerts.tasks import review_alerts
from reconcile.inbox.models import InboundEvent
from reconcile.inbox.services import apply_due
from reconcile.recovery import detection
from templates_admin.translations import exporting
from tests import attaching
from tests.accounts.support import give_password, leave_for, set_up_app
from tests.content.documents import document
from tests.long_jobs import run_long_jobs
from tests.mailings import support as mailings
from tests.providers.support import PUBLIC_URL
from tests.receiver import receiving
from tests.reconcile.inbox.support import Line, attempt_of, post_hook
from tests.reconcile.inbox.test_replies import receive
from tests.templates_admin import library
from tests.templates_admin.pages import submit
from tests.webhooks import helpers as events
from tests.world import EMAIL, PHONE

LONG = "Zahlungsdiensteaufsichtsgesetzänderungsmitteilung 利用規約の変更 إشعار بتغيير الشروط शर्तों में बदलाव"
WHY = {"reason": LONG}


def with_every_role(world):
    Person.objects.filter(pk=world.person("admin").pk).update(roles=Role.values, name=LONG)
    Instance.objects.update(time_zone="Asia/Tokyo")
    return give_password(world, "admin").client


def notices(world, tour, browser):
    Template.objects.filter(key="security-alert").update(name=LONG)
    delivered = world.post(EMAIL, PHONE, reference=LONG, recipient_id="login-code", data={"name": LONG})
    for address in ("dropped-first", "no-receipt", "hard-bounce", f"{'long' * 15}"):
        world.post(f"{address}@example.com")
    world.work(4, seconds=10)
    tour.post(browser, f"/notices/{delivered}/reveal/")
    tour.post(browser, f"/suppressions/{Suppression.objects.get().id}/reveal/")
    tour.get(browser, f"/notices/{world.post(send_at=world.later(days=1))}/cancel/")
    tour.get(browser, f"/recipients/{Suppression.objects.get().recipient_key}/missed/")
    tour.get(browser, f"/notices/{world.post(send_at=world.later(days=1))}/review/")
    tour.get(browser, "/notices/cancel/")
    tour.get(browser, "/notices/review/")
    tour.get(browser, "/notices/send-suppressed/?status=suppressed")
    for text in ("login-code", LONG + "?", EMAIL):
        found = tour.post(browser, "/search/", {"sought": text})
    for pack in (browser.post(f"/notices/{delivered}/evidence/").getvalue(), b"No zip"):
        tour.post(browser, "/check-a-pack/", {"pack": SimpleUploadedFile("pack.zip", pack)})
    held = tour.post(browser, "/privacy/", {"who": EMAIL})
    tour.get(browser, held.request["PATH_INFO"] + "erase/")
    tour.post(browser, "/audit/search/", {"sought": "nothing by this name"})
    tour.post(browser, "/holds/new/", {"scope": "notice", "target": str(delivered), **WHY})
    return [found.request["PATH_INFO"], held.request["PATH_INFO"]]


def suppressions(world, tour, browser):
    file = SimpleUploadedFile(f"{LONG}.csv", b"address,code,error\ngone@example.com,550,5.1.1 No such user\n")
    job = tour.post(browser, "/suppressions/import/", {"file": file}).request["PATH_INFO"]
    run_long_jobs()
    report = re.search(r"/suppressions/import/[\w-]+/", browser.get(job).text)[0]
    tour.get(browser, report)
    tour.post(browser, report)
    run_long_jobs()
    tour.get(browser, f"/suppressions/lift/selected/?id={Suppression.objects.first().id.hex}")
    proposal = {"reasons": ["opt_out", "complaint"], "note": LONG, **WHY}
    tour.post(world.browser("operator"), "/suppression-rules/propose/", proposal)
    tour.get(world.browser("operator"), "/suppression-rules/2/withdraw/")
    return [report]


def templates(world, tour, browser):
    world.release("fee-change", subject=LONG, body=LONG + " {{ name }}")
    world.post(template="fee-change")
    tour.post(browser, "/templates/fee-change/1/withdraw/", WHY)
    world.release("fee-change", body="Fees fall, {{ name }}")
    attaching.release(world, attaching.TERMS)
    tour.get(browser, f"/notices/{world.post(attachments=attaching.given(attaching.STATEMENT))}/")
    tour.post(browser, "/new-template/", {"name": LONG, "key": "unfinished"})
    tour.get(browser, "/templates/payout-hold/4/confirm/")
    tour.get(browser, "/templates/payout-hold/repair/")
    tour.get(browser, "/templates/payout-hold/3/rendering/")
    editor = tour.get(browser, "/templates/appointment-reminder/edit/")
    for section in editor.context["tabs"]:
        tour.get(browser, f"/templates/appointment-reminder/edit/{section}/", keep=True)
    changed = document("مرحبًا {{ name }}، [الشروط](https://example.org)", subject=LONG)
    save_draft(Template.objects.get(key="security-alert"), changed, version=0, by=world.person("author"))
    for path in ("submit", "history", "history/1", "history/1/restore"):
        tour.get(browser, f"/templates/security-alert/{path}/")
    tour.post(browser, "/my-addresses/", {"address": EMAIL})
    return [
        "/templates/fee-change/1/",
        "/templates/payout-hold/4/",
        "/templates/payout-hold/2/",
        "/templates/unfinished/",
    ]


def wording_library(world, tour, browser):
    """Its author is not the person on tour, who can therefore approve."""
    change_set = f"/approvals/change-sets/{library.move_office(world, pushed=True).pk}/"
    tour.get(world.browser("author"), f"{change_set}confirm/")
    for path in ("update/", "approve/", ""):
        tour.get(browser, change_set + path)
    waiting, in_force = library.house_rule(world, in_force=False), library.house_rule(world)
    tour.get(browser, "/templates/payout-hold/4/resubmit/")
    tour.post(browser, "/templates/payout-hold/4/comment/", {"text": LONG, "quote": "independent mediator"})
    tour.post(browser, "/shared-wording/legal-footer/edit/", {"base": 0, "text_en": "{{ nothing"})
    tour.post(browser, "/new-template/import/", {"file": library.html_file()})
    translated = exporting.export(["terms-change"], "de")[0].replace(b"kostenlos", b"gratis")
    tour.post(browser, "/translations/import/", {"file": SimpleUploadedFile("de.xlf", translated)})
    submit(browser, "/templates/terms-change/edit/en/", email_subject=LONG)
    tour.get(browser, "/templates/?words=Example+Road")
    rules = [f"/house-rules/{rule.pk}/" for rule in (waiting, in_force)]
    return [change_set, *rules, "/shared-wording/", "/translations/templates/terms-change/", "/translations/"]


def bulk_sends(world, tour, browser):
    rows = mailings.table(
        mailings.seller(1), mailings.seller(2, "not an address"), mailings.seller(3, locale="de")
    )
    running = mailings.confirmed(world, rows)
    mailings.send_all(world)
    Mailing.objects.update(clear_name=LONG)
    waiting = mailings.checked(world, rows)
    further = mailings.checked(world, mailings.table(mailings.seller(1, day="2027-04-01")), running)
    tour.walk(world.browser("author"), f"/mailings/files/{further.id}/", only_new=True)
    unread = uploads_services.create_mailing(
        LONG, running.template, pace=None, by=world.person("author").actor
    )
    upload = uploads_services.add_file(unread, io.BytesIO(rows), f"{LONG}.csv", by=world.person("author"))
    tour.get(browser, f"/mailings/files/{upload.id}/")
    paused = mailings.confirmed(world, mailings.table(mailings.seller(4)))
    tour.get(browser, f"/mailings/{paused.id}/pause/")
    browser.post(f"/mailings/{paused.id}/pause/", {"reason": f"{LONG} {EMAIL}"})
    tour.post(browser, f"/notes/{paused.name_note.id}/reveal/")
    tour.walk(world.browser("author"), f"/mailings/files/{waiting.id}/", only_new=True)
    return [f"/mailings/{running.id}/", f"/mailings/{paused.id}/", f"/mailings/files/{waiting.id}/"]


def operations(world, tour, browser, settings):
    settings.WEBHOOK_NETWORKS, settings.PUBLIC_URL = [ip_network("127.0.0.1")], PUBLIC_URL
    with receiving() as receiver:
        receiver.answer = lambda _: 503
        form = {"name": LONG[:80], "url": receiver.url, "types": ["notice.delivered", "notice.failed"]}
        tour.post(browser, "/webhooks/new/", form)
        disabled, _ = events.add(receiver.url)
        browser.post(f"/webhooks/{disabled.id}/disable/", WHY)
        world.post()
        world.work(1, seconds=10)
        events.deliver()
        destinations.add_webhook(url=receiver.url, by=SYSTEM)
        line = Line(world, "postmark")
        notice = line.send()
        hook = line.webhooks()[0]
        post_hook(b"not JSON", hook.headers)
        apply_due()
        tour.post(browser, f"/inbox/{InboundEvent.objects.latest('id').id}/reveal/")
        reply = receive(PHONE, LONG)
        tour.get(browser, "/replies/")
        tour.post(browser, "/replies/reveal/")
        tour.get(browser, f"/inbox/{reply}/")
        tour.post(browser, "/providers/check/")
        link = url_for(attempt_of(notice).id).removeprefix(PUBLIC_URL)
        tour.get(Client(), link)
        tour.post(Client(), link)
        for action in ("provider/main/pause", "template/login-code/pause", "provider/main/observe"):
            tour.get(browser, f"/sending/{action}/")
            tour.post(browser, f"/sending/{action}/", WHY)
        receiver.answer = lambda _: 204
        review_alerts()
    return []


def after_a_restore(world, tour, browser):
    detection.begin("restore", COMMAND_LINE, lost_from=clock.now() - timedelta(seconds=1))
    world.poll()
    tour.walk(browser, "/recovery/", only_new=True)
    tour.post(browser, "/integrity/")
    run_long_jobs()
    for url in ("/recovery/", "/integrity/"):
        tour.get(browser, url, keep=True)


def signing_in(world, tour, browser, settings):
    visitor = Client()
    tour.post(browser, "/people/invite/", {"name": f"{LONG} 1", "roles": ["support"]})
    tour.post(browser, "/api-keys/new/", {"name": LONG, "scopes": ["notices:read"], "lifetime": 30})
    token = services.invite(name=f"{LONG} 2", roles=["support"], by=None)
    link = services.recover(world.person("support").username, password=True, second_factor=False)
    for path in ("login", "inactive", f"password/{link}"):
        tour.get(visitor, f"/accounts/{path}/")
    tour.post(visitor, f"/join/{token}/")
    tour.get(browser, f"/join/{token}/", status=403)
    tour.post(visitor, "/accounts/login/", {"login": "nobody", "password": "wrong"})
    tour.get(visitor, "/join/spent/", status=404)
    tour.get(world.browser("author"), "/notices/", status=403)

    settings.SECOND_FACTOR_REQUIRED = True
    own = give_password(world, "auditor").client
    tour.walk(own, "/accounts/security/", only_new=True)
    settings.SECOND_FACTOR_REQUIRED = False
    set_up_app(own)
    tour.get(own, "/accounts/security/codes/new/")
    tour.post(own, "/accounts/security/codes/new/")
    Authenticator.objects.create(
        user=world.person("auditor"), type="webauthn", data={"name": LONG, "credential": {}}
    )
    tour.walk(own, "/accounts/security/", "/accounts/logout/", only_new=True)
    with patch("allauth.mfa.webauthn.internal.auth.get_credentials", return_value=[]):
        tour.get(own, "/accounts/reauthenticate/passkey/")
    Authenticator.objects.filter(type="webauthn").delete()
    leave_for(own, minutes=6)
    for way in ("", "code/"):
        tour.get(own, f"/accounts/reauthenticate/{way}")
    tour.note(give_password(world, "auditor"))
    settings.OIDC = {
        "ISSUER": "http://localhost",
        "CLIENT_ID": "id",
        "CLIENT_SECRET": "secret",
        "ADMIN_GROUPS": "it",
    }
    tour.get(own, "/accounts/reauthenticate/sso/")
    tour.get(visitor, "/accounts/sso/callback/", status=403)
    settings.OIDC = {}


def errors(world, tour, settings):
    too_many = dict.fromkeys(map(str, range(settings.DATA_UPLOAD_MAX_NUMBER_FIELDS + 1)), "")
    tour.post(Client(), "/accounts/login/", too_many, status=400)
    tour.post(Client(enforce_csrf_checks=True), "/accounts/login/", status=403)
    with override_settings(ACCOUNT_RATE_LIMITS={"login": "1/m/ip"}):
        Client().post("/accounts/login/")
        tour.post(Client(), "/accounts/login/", status=429)
    broken = world.browser("operator")
    broken.raise_request_exception = False
    with patch.object(banners, "for_page", side_effect=ZeroDivisionError):
        tour.get(broken, "/notices/", status=500)


def furnish(world, tour, settings):
    browser = with_every_role(world)
    starts = [
        url
        for step in (notices, suppressions, templates, wording_library, bulk_sends)
        for url in step(world, tour, browser)
    ]
    operations(world, tour, browser, settings)
    signing_in(world, tour, browser, settings)
    errors(world, tour, settings)
    for url in ("/people/invite/", "/suppressions/add/", "/mailings/new/", "/review/all/send/"):
        tour.post(browser, url)
    tour.get(browser, "/notices/?since=soon")
    tour.get(browser, "/templates/?name=nothing")
    tour.get(browser, "/alerts/?kind=stuck")
    tour.get(browser, "/templates/payout-hold/4/", keep=True)
    tour.get(browser, "/templates/nothing/", status=404)
    tour.walk(browser, "/", *starts)
    after_a_restore(world, tour, browser)
