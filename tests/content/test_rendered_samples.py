import pytest

from notifications.content import rendered_samples
from notifications.content.engine.rendering import Renderer
from notifications.content.models import RenderedSamples
from notifications.content.services import releases
from notifications.core import sql
from notifications.core.action_views import CHANGED
from tests.content.documents import approve, document, submitted
from tests.templates_admin.pages import form_values, submit

PAGE = "/templates/payout-hold"
BANNER = "An upgrade has changed how the approved wording of “Payout hold” is rendered."


@pytest.fixture
def upgrade(monkeypatch):
    """Start a version that writes one phrase differently."""
    render = Renderer.render

    def start(phrase):
        def changed(*arguments, **options):
            parts = render(*arguments, **options)
            return parts | {"text": parts["text"].replace("30 days", phrase)}

        monkeypatch.setattr(Renderer, "render", changed)
        rendered_samples._differences.cache_clear()
        rendered_samples.flag_changes()

    return start


def test_approvers_are_told_of_a_change_until_one_accepts_it(world, upgrade):
    approver = world.browser("approver")
    rendered_samples.flag_changes()
    assert "An upgrade" not in approver.get(f"{PAGE}/3/").text
    upgrade("3O days")
    assert BANNER in approver.get("/templates/").text
    assert BANNER not in world.browser("support").get("/notices/").text
    assert "An upgrade has changed how its approved wording" in approver.get("/approvals/").text
    assert "An upgrade has changed how revision 3" in approver.get(f"{PAGE}/").text
    assert "<del>30</del><ins>3O</ins>" in approver.get(f"{PAGE}/3/").text
    old_page = form_values(approver.get(f"{PAGE}/3/rendering/"))
    upgrade("XXX days")
    assert CHANGED in approver.post(f"{PAGE}/3/rendering/", old_page).text
    assert "An upgrade" not in submit(approver, f"{PAGE}/3/rendering/").text
    assert "render as they are on the record" in approver.post(f"{PAGE}/3/rendering/", old_page).text


def test_the_present_time_is_no_change(world):
    revision = submitted(world)
    renderer = Renderer(document("Dear {{ name }}, on {{ today }} at {{ now }}"))
    at = revision.submitted_at.replace(year=2001)
    parts = rendered_samples._render(renderer, at)
    assert parts == rendered_samples._render(renderer, at)
    assert parts["Typical", "en", "email", "text"].count("2001") == 2


def test_a_revision_with_no_record_says_so_and_can_be_given_one(world):
    revision, approver = approve(world, submitted(world)), world.browser("approver")
    releases.release(revision, by=world.person("approver"))
    sql.execute("SET session_replication_role = replica")
    RenderedSamples.objects.filter(revision=revision).delete()
    sql.execute("RESET session_replication_role")
    assert "kept no record" in approver.get("/templates/security-alert/2/").text
    assert "kept no record" not in submit(approver, "/templates/security-alert/2/rendering/").text
