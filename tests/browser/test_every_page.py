"""Every page: WCAG 2.2 AA by axe, in light and dark; it fits 320 px, needs no script or mouse, and speaks plainly."""

import pytest
from django.urls import get_resolver

from notifications.core.navigation import menu_for
from tests.browser.furnishing import furnish, with_every_role
from tests.browser.inspecting import Inspector
from tests.browser.touring import Tour
from tests.core.test_access import routes

# These answer with a file, a fragment or a redirect. Any other route must be reached by the tour.
NOT_PAGES = {
    *(None, "hook", "live-preview", "mfa_login_webauthn", "sso", "openid_connect_callback"),
    *("export-audit", "export-data-subject", "export-recipients", "export-shown", "export-suppressions"),
    *("download-suppression-report", "mailing-left", "mailing-pack", "mailing-unreached"),
    *("notice-attachment", "notice-evidence", "notices-evidence", "template-file"),
    *("comment-revision", "finish-approval", "unschedule-release", "take-on-mailing-file"),
    *("end-sessions", "revoke-invitation", "sign-out-elsewhere", "suppress-replies", "dismiss-replies"),
    *("stop-job", "finish-approval-and-release", "finish-change-set", "confirm-translations"),
    *("preview-shared", "preview-new-shared"),
    *("replay-webhook-delivery", "stop-webhook-replay", "test-webhook", "test-alert-destination"),
}


@pytest.fixture
def tour(world, settings):
    tour, browser = Tour(), with_every_role(world)
    for item in menu_for(browser.get("/statuses/").wsgi_request):
        tour.get(browser, item.url)
    tour.get(browser, "/new-template/starter/")
    furnish(world, tour, settings)
    return tour


@pytest.mark.long
def test_every_page_is_accessible(tour, page):
    inspector = Inspector(page)
    # django-ninja draws its own reference page.
    ours = [response for response in tour.pages if response.request["PATH_INFO"] != "/api-docs/reference/"]
    faults = [fault for response in ours for fault in inspector.faults(response)]
    names = {route.name for route in routes(get_resolver().url_patterns)}
    faults += [f"{name} is never reached: see furnishing.py" for name in names - tour.reached - NOT_PAGES]
    faults += [f"{name} is no route" for name in NOT_PAGES - names]
    assert not faults, "\n".join(faults)
