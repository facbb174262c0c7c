import csv
import io

import orjson

from notifications.core.audit import exports
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent


def exported(browser, query, file_format="jsonl"):
    response = browser.post(f"/audit/export/?{query}", {"format": file_format})
    assert response.streaming
    if file_format == "csv":
        return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    return [orjson.loads(line) for line in response.getvalue().splitlines()]


def test_the_trail_is_filtered_by_person_object_action_and_date(world):
    notice_id, operator = world.post(), world.person("operator")
    world.browser("operator").post(f"/notices/{notice_id}/reveal/")
    auditor = world.browser("auditor")
    for query, actions in {
        f"actor_id={operator.pk}": ["person.signed_in", "notice.revealed"],
        f"object_id={notice_id.hex.upper()}": ["notice.revealed"],
        "action=notice.revealed&since=2020-01-01": ["notice.revealed"],
        "until=2020-01-01": [],
    }.items():
        assert [event["action"] for event in exported(auditor, query)] == actions
        assert len(auditor.get(f"/audit/?{query}", follow=True).context["rows"]) == len(actions)
    assert AuditEvent.objects.filter(action="audit.exported").count() == 4
    assert auditor.post("/audit/export/?since=soon", {"format": "csv"}).status_code == 302
    assert auditor.get("/audit/?actor_id=%00&object_id=%00", follow=True).status_code == 200
    assert world.browser("support").post("/audit/export/", {"format": "csv"}).status_code == 403


def test_an_export_spans_batches_and_holds_no_formula(world, monkeypatch):
    monkeypatch.setattr(exports, "_EXPORT_BATCH", 2)
    audit.record(audit.SYSTEM, [audit.Entry("thing.done", "thing", n, {"n": n}, "=1+1") for n in range(5)])
    rows = exported(world.browser("auditor"), "action=thing.done", "csv")
    assert [(row["detail"], row["note"]) for row in rows] == [(f'{{"n":{n}}}', "'=1+1") for n in range(5)]


def test_a_command_is_recorded_without_its_arguments(db):
    audit.record_command(["privacy", "erase", "reader@example.com"])
    audit.record_command(["reader@example.com"])
    assert [event.object_id for event in AuditEvent.objects.all()] == ["privacy erase"]
