"""Approving wording with a second factor or through single sign-on."""

import html
import re
import time

from notifications.content.models import Signature
from tests.accounts.support import code_for, events, set_up_app, visit
from tests.templates_admin.pages import form_values, submit

APPROVE = "/templates/payout-hold/4/approve/"


def signers():
    return list(Signature.objects.filter(revision__number=4).values_list("name", flat=True))


def test_a_code_signs(world):
    browser = world.browser("approver")
    secret, _ = set_up_app(browser)
    link = re.search(r'href="([^"]+)">Use a code', submit(browser, APPROVE).text)[1]
    asked = browser.get(html.unescape(link))
    assert "This signs <strong>Payout hold, revision 4" in asked.text
    browser.post(link, form_values(asked) | {"code": "0"}, follow=True)
    assert (signers(), events("sign_in.second_factor_failed")[0].actor_name) == ([], "Demo approver")
    browser.post(link, form_values(asked) | {"code": code_for(secret, 1)}, follow=True)
    assert signers() == ["Demo approver"]


def test_the_provider_signs_only_after_asking_again(provider):
    browser, finish = visit(provider).client, f"{APPROVE}finish/"
    submit(browser, APPROVE)
    assert "Nothing was signed" in browser.get(finish, follow=True).text
    assert "This signs <strong>Payout hold, revision 4" in submit(browser, APPROVE).text
    visit(provider, "one", browser, next_url=finish, auth_time=int(time.time()))
    assert signers() == ["Outside Approver"]
