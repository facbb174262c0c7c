import pytest

from notifications.content.document import Document
from notifications.content.merge import changed_paths, merge
from tests.attaching import NOTE, TERMS, fixed

BASE = Document.parse(
    {
        "wording": {
            "en": {"email": {"subject": "Hello", "body": "Dear {{ name }}"}},
            "es": {"email": {"subject": "Hola", "body": "Hola {{ name }}"}},
        },
        "contract": {
            "type": "object",
            "properties": {"name": {"type": "string"}, "due": {}, "fee": {}},
            "required": ["fee", "name"],
        },
        "samples": {"Typical": {"name": "A", "fee": 1}, "Long": {"name": "B"}},
        "attachments": [fixed(*TERMS, "es"), fixed(*NOTE)],
    }
)
REMOVE = object()


def image(name):
    return {"name": name, "size": 1, "sha256": "0" * 64}


def changed(*changes, document=BASE):
    content = document.model_dump(mode="json")
    for path, value in changes:
        *parents, last = path.split(".")
        target = content
        for name in parents:
            target = target[name]
        if value is REMOVE:
            del target[last]
        else:
            target[last] = value
    return Document.parse(content)


SEPARATE = [
    ("wording.en.email.subject", "Other"),
    ("wording.en.email.body", "Other"),
    ("wording.en.sms", {"body": "Text"}),
    ("wording.de", {}),
    ("sender.name", "Market"),
    ("sender.reply_to", "help@example.com"),
    ("policy.priority", "urgent"),
    ("policy.quiet_hours", {"start": "21:00", "end": "08:00"}),
    ("contract.properties.due", REMOVE),
    ("contract.properties.name", {"type": "number"}),
    ("contract.required", ["name"]),
    ("samples.Typical.fee", True),
    ("samples.Typical.name", None),
    ("samples.Long", REMOVE),
    ("attachments", [fixed(*TERMS, "es"), fixed(*NOTE), fixed("more.txt", b"x", "en")]),
    ("caller_attachments", "optional"),
    ("shared_layout", "brand"),
    ("named_approvers", ["b", "a"]),
    ("images", [image("seal.png"), image("logo.png")]),
    ("omitted_fields", {"es": ["name"]}),
]


@pytest.mark.parametrize("mine", SEPARATE, ids=lambda change: change[0])
def test_changes_to_different_boxes_both_stay(mine):
    for theirs in SEPARATE:
        content, conflicts = merge(BASE, changed(mine), changed(theirs))
        both = changed(mine) if mine is theirs else changed(mine, theirs)
        assert (Document.parse(content).hash, conflicts) == (both.hash, []), theirs


@pytest.mark.parametrize(
    ("one", "other", "path"),
    [
        (("wording.en.email.body", "A"), ("wording.en.email.body", "B"), ("wording", "en", "email", "body")),
        (("wording.es", REMOVE), ("wording.es.email.body", "B"), ("wording", "es")),
        (("samples.Long", REMOVE), ("samples.Long.fee", 2), ("samples", "Long")),
        (
            ("contract.properties.due", REMOVE),
            ("contract.required", ["fee", "name", "due"]),
            ("fields", "due"),
        ),
    ],
)
def test_the_same_box_is_a_conflict_and_either_side_can_be_kept(one, other, path):
    base = changed(("attachments", []))
    for sides in ((one, other), (other, one)):
        mine, theirs = (changed(side, document=base) for side in sides)
        content, [conflict] = merge(base, mine, theirs)
        assert (conflict.path, Document.parse(content).hash) == (path, mine.hash)
        content, _ = merge(base, mine, theirs, keep_theirs=[conflict.key])
        assert Document.parse(content).hash == theirs.hash


def test_a_language_that_is_kept_keeps_its_attachments():
    mine = changed(("wording.es", REMOVE), ("attachments", [fixed(*NOTE)]))
    theirs = changed(("wording.es.email.body", "Nuevo"))
    [conflict] = merge(BASE, mine, theirs)[1]
    assert Document.parse(merge(BASE, mine, theirs, keep_theirs=[conflict.key])[0]).hash == theirs.hash


def test_without_a_base_every_difference_is_a_conflict():
    mine, theirs = changed(("sender.name", "Mine")), changed(("approvers", 2))
    assert [each.path for each in merge(None, mine, theirs)[1]] == [("approvers",), ("sender", "name")]


def test_a_renamed_sample_keeps_its_place():
    mine = changed(("samples", {"Usual": BASE.samples["Typical"], "Long": BASE.samples["Long"]}))
    assert list(merge(BASE, mine, changed(("samples.Long.name", "C")))[0]["samples"]) == ["Usual", "Long"]


def test_changed_paths_name_the_boxes():
    after = changed(("wording.en.email.body", "Other"), ("samples.Long", REMOVE))
    assert changed_paths(BASE, after) == [("wording", "en", "email", "body"), ("samples", "Long")]


def test_images_and_left_out_fields_merge_by_name():
    mine = changed(("images", [image("seal.png")]), ("omitted_fields", {"es": ["name"]}))
    theirs = changed(("images", [image("logo.png")]), ("omitted_fields", {"es": ["fee"]}))
    both = changed(
        ("images", [image("logo.png"), image("seal.png")]), ("omitted_fields", {"es": ["fee", "name"]})
    )
    content, conflicts = merge(BASE, mine, theirs)
    assert (Document.parse(content).hash, conflicts) == (both.hash, [])
