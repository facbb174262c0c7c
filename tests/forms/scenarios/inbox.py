from django.core.files.uploadedfile import SimpleUploadedFile

from tests.forms.support import Scenario, scenario
from tests.reconcile.inbox.test_replies import receive
from tests.world import PHONE


def unclear_reply():
    return receive(PHONE, "Who is this?")


@scenario("check-providers")
def check_providers(world):
    return Scenario("operator", "/providers/", "Check set-up")


@scenario("upload-mail")
def upload_mail(world):
    file = SimpleUploadedFile("returned.eml", b"Subject: Undeliverable\n\nNo such user")
    return Scenario(
        "operator", "/inbox/upload/", "Upload mail", {"file": file}, never_stale="A mail is stored once."
    )


@scenario("reveal-inbound-event")
def reveal_event(world):
    return Scenario("operator", f"/inbox/{unclear_reply()}/", "Reveal body")


@scenario("reveal-replies")
def reveal_replies(world):
    unclear_reply()
    return Scenario("operator", "/replies/", "Reveal what they say")


@scenario("suppress-replies")
def suppress_reply(world):
    return Scenario("operator", f"/inbox/{receive('SOMEBANK', 'STOP')}/", "Suppress", {"address": PHONE})


@scenario("dismiss-replies")
def dismiss_replies(world):
    return Scenario("operator", "/replies/", "Dismiss selected", {"id": unclear_reply().hex})
