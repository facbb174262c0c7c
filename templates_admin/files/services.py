"""Pulls revisions into files, and pushes files as new revisions."""

from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from notifications.accounts.context import printed_url
from notifications.accounts.models import Instance, Person
from notifications.content import attachment_storage, integrity, selectors
from notifications.content.models import Draft, Meaning, Revision, Template
from notifications.content.services import approvals, base, releases, templates
from notifications.core.errors import Refused
from notifications.core.permissions import Permission
from notifications.ledger.revisions.release import release_revision
from templates_admin import reviewers
from templates_admin.files import attachments
from templates_admin.files import format as file_format
from templates_admin.files.format import BadFile, TemplateFile


def is_submitted(file: TemplateFile) -> bool:
    """Such a file is not checked again, so that a check added since cannot block a pull or another file's push."""
    return Revision.objects.filter(template__key=file.key, hash=file.document.hash).exists()


def read_all(paths: list[Path], is_known: Callable[[TemplateFile], bool] | None = None) -> list[TemplateFile]:
    """These files, and the .toml files under these folders. Every problem is reported at once."""
    files: dict[str, TemplateFile] = {}
    problems = []
    found = (each for path in paths for each in (sorted(path.rglob("*.toml")) if path.is_dir() else [path]))
    for path in dict.fromkeys(found):
        try:
            file = file_format.read(path, is_known)
            if files.setdefault(file.key, file) is not file:
                problems.append(f"{path}: Another file already has the key {file.key}.")
        except BadFile as bad:
            problems.append(bad.message)
    if problems or not files:
        raise BadFile("\n".join(problems) or "There is no .toml file there.")
    return list(files.values())


def revisions_named(names: list[str], *, latest: bool) -> list[Revision]:
    """For `key`, its released revision or else its latest; for `key@3`, that one. No names means all."""
    releases.record_due()
    in_use = Template.objects.filter(built_in=False, retired_at=None, revisions__isnull=False).distinct()
    chosen = []
    for name in names or in_use.order_by("key").values_list("key", flat=True):
        key, _, number = name.partition("@")
        revisions = Revision.objects.filter(template__key=key, template__built_in=False).order_by("number")
        revision = (
            revisions.filter(number=number if number.isdecimal() else 0) if number else revisions
        ).last()
        if revision is None:
            raise Refused(f"There is no revision of {name}.")
        chosen.append(revision if number or latest else revision.template.released or revision)
    return chosen


def pull(revision: Revision, folder: Path, *, force: bool) -> str:
    if fault := integrity.fault_of(revision):
        raise Refused(f"{revision}: {fault}")
    template = revision.template
    path = folder / f"{template.key}.toml"
    if path.exists() and not force:
        try:
            there = file_format.read(path, is_submitted)
        except BadFile:
            there = None
        if not there or not template.revisions.filter(hash=there.document.hash).exists():
            raise Refused(
                f"{path} has changes that were never pushed. Push them, or overwrite them with --force."
            )
        # Rewriting it would only lose its comments.
        if (there.document.hash, there.name) == (revision.hash, template.name):
            return f"{path} is already {revision}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        attachments.write(revision, folder)
        text = file_format.write(TemplateFile(template.key, template.name, revision.document))
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise Refused(f"{path} cannot be written: {error.strerror}.") from None
    return f"{path} is now {revision}"


def author_named(username: str | None) -> Person:
    """The author of a push. One is always named, so that they cannot approve it."""
    authors = [person for person in Person.objects.all() if person.has_perm(Permission.WRITE_TEMPLATES)]
    if username is None and len(authors) == 1 and Instance.current().is_test:
        return authors[0]
    if username is None:
        raise Refused("Say whose change this is, with --as USERNAME.")
    if author := next((person for person in authors if person.username == username.lower()), None):
        return author
    raise Refused(f"{username} is not an active account with the author role.")


@transaction.atomic
def push(files: list[TemplateFile], *, summary: str, release: bool, override: str, by: Person) -> list[str]:
    """Submit every changed file in one transaction, and return a line of report for each file."""
    if release and not Instance.current().is_test:
        raise Refused("Only a test instance releases without approval. Push without --release.")
    reports = []
    for file in sorted(files, key=lambda each: each.key):
        template = _template_for(file, by)
        if same := _already_there(template, file, release):
            reports.append(f"{same} is unchanged")
            continue
        if draft := Draft.objects.filter(template=template).first():
            raise Refused(
                f"{draft.saved_by.name} has a draft of {file.key} in the console. Submit or discard it first."
            )
        attachment_storage.store(template.pk, file.contents)
        try:
            revision = templates.submit(
                template, file.document, summary=summary, by=by, skip_approval=release
            )
        except templates.NotReady as refusal:
            lines = (f"{file.key}: {p.part}, line {p.line or 1}: {p.message}" for p in refusal.problems)
            raise BadFile("\n".join(lines)) from None
        if release:
            _release(revision, override, by)
            reports.append(f"{revision} is released without approval, and marked so")
        else:
            path = reverse("revision", args=[file.key, revision.number])
            if approvals.why_push_cannot_be_approved(revision):
                reports.append(
                    f"{revision} is submitted for approval, once {by} confirms it at {printed_url(path)}"
                )
                continue
            reviewers.notify(revision, settings.PUBLIC_URL and settings.PUBLIC_URL + path)
            reports.append(f"{revision} is submitted for approval")
    return reports


def _release(revision: Revision, override: str, by: Person) -> None:
    try:
        release_revision(revision, override=override, by=by)
    except Refused as refusal:
        raise Refused(f"{revision.template.key}: {refusal.message} Use --override REASON.") from None


def _template_for(file: TemplateFile, by: Person) -> Template:
    found = Template.objects.filter(key=file.key).first()
    template = base.lock_template(
        (found or templates.create_template(key=file.key, name=file.name, by=by, pushed=True)).pk
    )
    templates.rename(template, file.name, by=by, pushed=True)
    return template


def _already_there(template: Template, file: TemplateFile, release: bool) -> Revision | None:
    latest = None if release else selectors.revision_history(template).first()
    if (
        latest
        and (latest.is_withdrawn or latest.verdict == Meaning.REJECTED)
        and latest.hash == file.document.hash
    ):
        raise Refused(f"{latest} has this very content, and was withdrawn or rejected.")
    return next(
        (
            each
            for each in (template.released, latest)
            if each and each.hash == file.document.hash and not integrity.fault_of(each)
        ),
        None,
    )
