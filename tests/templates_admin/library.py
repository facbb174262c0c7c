"""Steps in the wording library, for the tests of several pages."""

import io
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile

from notifications.accounts.services import create_person
from notifications.content.house_rules import services as house_rules
from notifications.content.house_rules.terms import Terms
from notifications.content.models import Template
from notifications.content.services import releases, templates
from notifications.content.shared import selectors, services
from notifications.content.shared.models import ChangeSet
from templates_admin.shared import services as decisions
from templates_admin.shared.progress import Progress
from tests.content.documents import approve, document
from tests.forms.support import PageForm

PASSWORD = "x" * 20


def released(world, key, *arguments, also_by=None, **more):
    author = world.person("author")
    template = Template.objects.filter(key=key).first() or templates.create_template(
        key=key, name=key, by=author
    )
    revision = approve(world, templates.submit(template, document(*arguments, **more), summary="", by=author))
    if also_by:
        approve(world, revision, also_by)
    releases.release(revision, by=world.person("approver"))
    return revision


def second_approver(username="second"):
    return create_person(username=username, name="Second approver", password=PASSWORD, roles=["approver"])


def moved_footer(road="2 New Street"):
    footer = selectors.library()["legal-footer"]
    return footer.model_validate_json(footer.model_dump_json().replace("1 Example Road", road))


def move_office(world, road="2 New Street", **options):
    return services.submit(
        {"legal-footer": moved_footer(road)}, summary="We move.", by=world.person("author"), **options
    )


def approve_all(world, change_set, by=None, **reasons):
    by = by or world.person("approver")
    plan = decisions.Plan.of(Progress(ChangeSet.objects.get(pk=change_set.pk)), by)
    return decisions.approve(change_set, seen_hash=plan.hash, **reasons, by=by)


def give_password(world, browser, page):
    password = world.credentials["users"]["approver"]["password"]
    return browser.post(page.wsgi_request.get_full_path(), {"password": password}, follow=True)


def press(browser, url, button, **fields):
    return PageForm.open(browser, url, button).submit(fields)


def house_rule(world, kind="phrases", *, in_force=True, **terms):
    terms = Terms(name="Plain words", kind=kind, **(terms or {"phrases": ("seller terms",)}))
    rule = house_rules.propose(None, terms, reason="Policy.", by=world.person("author"))
    if in_force:
        house_rules.approve(rule, by=world.person("approver"))
    return rule


def html_file(text="<title>Fees</title><p>Dear {{name}}, {{> footer}} [Your firm]</p>"):
    return SimpleUploadedFile("Fee change.html", text.encode())


_W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_R = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_M = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


def docx(body, links=(), **parts):
    """A Word file with this body, and parts such as `numbering` or `footer`, each under its name as its id."""

    def relationships(targets):
        listed = "".join(
            f'<Relationship Id="{name}" Type="{_R}/{kind}" Target="{target}"'
            + ' TargetMode="External"' * (kind == "hyperlink")
            + "/>"
            for name, kind, target in targets
        )
        return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{listed}</Relationships>'

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("_rels/.rels", relationships([("main", "officeDocument", "word/document.xml")]))
        own = [(name, name, f"{name}.xml") for name in parts]
        own += [(f"link{number}", "hyperlink", target) for number, target in enumerate(links)]
        archive.writestr("word/_rels/document.xml.rels", relationships(own))
        for name, content in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f'<w:{name} {_W} {_M} xmlns:r="{_R}">{content}</w:{name}>')
    return packed.getvalue()
