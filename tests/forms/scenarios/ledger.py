from notifications.content.models import Template
from notifications.ledger import actions
from notifications.ledger.actions.notices import refer
from notifications.ledger.routing import observation_mode, pauses
from tests.attaching import TERMS, release
from tests.forms.support import Scenario, scenario

WHY = {"reason": "Incident 12"}
MAIL, ALERT = "/sending/provider/mail", "/sending/template/security-alert"


def unknown(world):
    notice = world.post("dropped-first@example.com")
    world.send()
    return notice


def open_case(world):
    [notice] = refer([unknown(world)], by=world.person("admin").actor, note="Early")
    return notice.open_cases[0]


@scenario("reveal-notice")
def reveal(world):
    return Scenario("operator", f"/notices/{world.post()}/", "Reveal address and content")


@scenario("notice-attachment")
def download_attachment(world):
    release(world, TERMS)
    return Scenario("operator", f"/notices/{world.post()}/", "Download file 1")


@scenario("cancel-notice")
def cancel(world):
    return Scenario("operator", f"/notices/{world.post()}/cancel/", "Cancel the notice", WHY)


@scenario("refer-notice")
def refer_one(world):
    return Scenario("operator", f"/notices/{unknown(world)}/review/", "Open a case", WHY)


@scenario("cancel-notices")
def cancel_many(world):
    notice = world.post()

    def another_takes_its_place():
        world.call(f"notices/{notice}/cancel")
        world.post()

    return Scenario("operator", "/notices/cancel/", "Cancel the notices", WHY, change=another_takes_its_place)


@scenario("refer-notices")
def refer_many(world):
    notice = unknown(world)

    def another_takes_its_place():
        refer([notice], by=world.person("admin").actor, note="Early")
        unknown(world)

    return Scenario("operator", "/notices/review/", "Open the cases", WHY, change=another_takes_its_place)


@scenario("settle-case")
def decide_one(world):
    return Scenario("operator", f"/review/{open_case(world).id}/close/", "Close", WHY)


@scenario("settle-all")
def decide_many(world):
    case = open_case(world)

    def another_takes_its_place():
        actions.close([case.id], note="Done", by=world.person("admin").actor)
        open_case(world)

    return Scenario("operator", "/review/all/close/", "Close", WHY, change=another_takes_its_place)


@scenario("pause-provider")
def pause_provider(world):
    return Scenario("operator", f"{MAIL}/pause/", "Pause provider", WHY)


@scenario("pause-template")
def pause_template(world):
    return Scenario("operator", f"{ALERT}/pause/", "Pause template", WHY)


@scenario("resume-provider")
def resume_provider(world):
    by = world.person("admin").actor
    pauses.pause("mail", **WHY, by=by)

    def paused_anew():
        pauses.resume("mail", **WHY, by=by)
        pauses.pause("mail", reason="Another incident", by=by)

    return Scenario("operator", f"{MAIL}/resume/", "Resume sending", WHY, change=paused_anew)


@scenario("resume-template")
def resume_template(world):
    pauses.pause(Template.objects.get(key="security-alert"), **WHY, by=world.person("admin").actor)
    return Scenario("operator", f"{ALERT}/resume/", "Resume sending", WHY)


@scenario("adjust-provider")
def adjust_provider(world):
    return Scenario("admin", f"{MAIL}/settings/", "Save settings", {"pace": "7"})


@scenario("route-template")
def route_template(world):
    return Scenario("admin", f"{ALERT}/route/", "Save route", {"email": "mail", **WHY})


@scenario("observe-provider")
def observe(world):
    return Scenario("admin", f"{MAIL}/observe/", "Start observing", WHY)


@scenario("enforce-provider")
def enforce(world):
    observation_mode.begin("mail", **WHY, by=world.person("admin").actor)
    return Scenario("admin", f"{MAIL}/enforce/", "Enforce", WHY)


@scenario("export-shown")
def export_shown(world):
    observation_mode.begin("mail", **WHY, by=world.person("admin").actor)
    world.post("throttled@example.com")
    world.send()
    return Scenario("admin", f"{MAIL}/shown/", "Export CSV")
