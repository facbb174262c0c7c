from notifications.content.services import releases
from tests.content.documents import approve, document, submitted


def test_released_templates_are_listed_with_their_contracts(world):
    items = {item["key"]: item for item in world.api.get("/api/v1/templates").json()["items"]}
    assert items["payout-hold"]["revision"] == "payout-hold@3"
    assert "release_date" in items["payout-hold"]["contract"]["required"]
    assert world.api.get("/api/v1/templates/payout-hold").json() == items["payout-hold"]
    assert world.api.get("/api/v1/templates/nothing%00").status_code == 404


def test_a_preview_renders_as_intake_would(world):
    data = {"name": "Reader", "starts_at": "2027-03-02T01:00:00Z"}
    path = "templates/appointment-reminder/preview"
    shown = world.call(path, {"data": data, "locale": "es-MX", "time_zone": "America/Los_Angeles"}).json()
    assert (shown["locale"], shown["email"]["subject"]) == ("es", "Su cita del 1 de marzo de 2027")
    assert world.call(path, {}).json()["sms"]["encoding"] == "GSM-7"
    refused = world.call(path, {"data": {**data, "starts_at": "2027-03-02T01:00:00"}})
    assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "data.starts_at")
    assert world.get(world.post(template="appointment-reminder", data=data, locale="es-MX"))["locale"] == "es"


def test_a_caller_pins_a_revision_or_just_its_contract(world):
    def refused_fields(**pin):
        return [
            error["field"] for error in world.call("notices", world.request(**pin)).json().get("errors", [])
        ]

    def release(content):
        releases.release(approve(world, submitted(world, content)), by=world.person("approver"))

    first = world.api.get("/api/v1/templates/security-alert").json()
    assert refused_fields(revision=first["revision"]) == refused_fields(revision=1) == []
    release(document("New words", contract=first["contract"]))
    assert refused_fields(revision=first["revision"]) == ["revision"]
    assert refused_fields(contract_hash=first["contract_hash"]) == []
    release(document())
    assert refused_fields(contract_hash=first["contract_hash"]) == ["contract_hash"]
