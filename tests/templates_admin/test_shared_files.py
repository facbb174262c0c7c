"""Clauses, layouts, images and tags in files."""

import pytest
from django.core.management import CommandError

from notifications.content.models import Revision, Template
from notifications.content.shared.models import SharedVersion
from tests.templates_admin.test_files import run

TEMPLATE = """key = "KEY"
shared_layout = "look"
contract = '{"properties": {"name": {"type": "string"}}}'
sender.address = "notices@example.com"
samples.Typical.name = "Reader"
register.tags = ["Payments"]

[wording.en.email]
subject = "Hello"
body = '''
Hello,
{% render "address" %}
'''
"""
CLAUSE = """kind = "clause"
key = "address"
[wording.en]
body = '''
1 Example Road
For {{ name }}
'''
"""
LAYOUT = """kind = "layout"
key = "look"
images = ["mark.png"]
[wording.en]
html = '<img src="image:mark.png" alt="Mark">{{ content }}'
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "notices").mkdir()
    texts = {key: TEMPLATE.replace("KEY", key) for key in ("one", "two")} | {
        "address": CLAUSE,
        "look": LAYOUT,
    }
    for key, text in texts.items():
        (folder / f"{key}.toml").write_text(text)
    (folder / "mark.png").write_bytes(b"\x89PNG mark")
    return folder


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def errors(capsys, *arguments):
    with pytest.raises(SystemExit):
        run(*arguments)
    return capsys.readouterr().err.splitlines()


def sent(world, key):
    return world.api.post(f"/api/v1/templates/{key}/preview", {}, content_type="application/json").json()[
        "email"
    ]


def test_check_takes_clauses_from_the_folder_and_reports_a_fault_in_one_once(folder, capsys):
    assert run("check", folder / "one.toml") in run("check", folder)
    edit(folder / "address.toml", "{{ name }}", "{{ name | nope }}")
    assert errors(capsys, "check", folder) == [
        f"{folder}/address.toml:6: wording.en.body: There is no filter named “nope”."
    ]
    (folder / "address.toml").unlink()
    assert errors(capsys, "check", folder)[0] == (
        f"{folder}/one.toml:12: wording.en.email.body: There is no clause “address”."
    )


def test_a_pushed_clause_reaches_every_template_or_none(world, folder, capsys):
    hashes = dict(line.split() for line in run("check", folder).splitlines())
    run("push", folder, "--release")
    assert Template.objects.get(key="one").released.hash == hashes["one"]
    assert sent(world, "one")["images"][0]["name"] == "mark.png"

    counts = Revision.objects.count(), SharedVersion.objects.count()
    edit(folder / "address.toml", "{{ name }}", "{{ city }}")
    assert errors(capsys, "push", folder / "address.toml", "--release")[0].startswith(
        "one@1: wording.en.email.body, line 2: In the clause “address” (en), line 2: “city” is not a field"
    )
    assert (Revision.objects.count(), SharedVersion.objects.count()) == counts

    edit(folder / "address.toml", "{{ city }}", "you")
    edit(folder / "two.toml", "Hello,", "Dear reader,")
    run("push", folder / "address.toml", folder / "two.toml", "--release")
    assert sent(world, "one")["text"] == "Mark\n\nHello,\n1 Example Road\nFor you\n"
    assert sent(world, "two")["text"] == "Mark\n\nDear reader,\n1 Example Road\nFor you\n"
    assert Revision.objects.count() == counts[0] + 2


def test_a_clause_that_is_only_submitted_changes_nothing_yet_and_is_submitted_once(world, folder):
    run("push", folder, "--release")
    edit(folder / "address.toml", "1 Example", "2 Example")
    edit(folder / "two.toml", "Hello,", "Dear reader,")
    for _ in range(2):
        run("push", folder)
        waiting = Revision.objects.filter(template__key__in=["one", "two"], number__gt=1)
        assert ["2 Example" in each.document_json for each in waiting] == [True, True]
    assert "1 Example" in sent(world, "one")["text"]


def test_a_pulled_template_brings_what_it_uses_and_pushes_back_unchanged(world, folder, tmp_path):
    run("push", folder, "--release")
    run("pull", pulled := tmp_path / "pulled", "one")
    assert sorted(run("check", pulled).splitlines()) == [
        line for line in sorted(run("check", folder).splitlines()) if not line.startswith("two")
    ]
    assert 'tags = ["payments"]' in (pulled / "one.toml").read_text()
    assert run("push", pulled).count("is unchanged") == run("pull", pulled, "one").count("is already") == 3
    edit(pulled / "address.toml", "1 Example", "2 Example")
    with pytest.raises(CommandError, match="never pushed"):
        run("pull", pulled, "address")
    (pulled / "address.toml").unlink()
    edit(pulled / "one.toml", "Hello,", "Welcome,")
    assert "one@2 is submitted" in run("push", pulled)
