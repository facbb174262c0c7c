"""Pulls revisions, clauses and layouts into files, and pushes files as new ones."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from notifications.accounts.context import printed_url
from notifications.accounts.models import Instance, Person
from notifications.content import attachment_storage, image_storage, integrity, selectors
from notifications.content.attachments import File
from notifications.content.document import Document, SharedWording
from notifications.content.engine.shared import keys_used, text_of
from notifications.content.models import Draft, Meaning, Revision, Template
from notifications.content.register.entry import Entry
from notifications.content.register.selectors import entry_of
from notifications.content.register.services import save_entry
from notifications.content.services import approvals, base, releases, templates
from notifications.content.shared import selectors as shared
from notifications.content.shared import services as change_sets
from notifications.content.shared.models import SharedVersion
from notifications.content.translations import selectors as translations
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.errors import Refused
from notifications.core.locks import Lock
from notifications.core.permissions import Permission
from notifications.ledger.revisions.release import release_revision
from templates_admin import reviewers
from templates_admin.files import attachments, checking
from templates_admin.files import format as file_format
from templates_admin.files.format import AnyFile, BadFile, SharedFile, TemplateFile
from templates_admin.shared.services import finish_push


def _is_same(revision: Revision, document: Document) -> bool:
    """Apart from the text of its clauses and layout, which a template's file does not hold."""
    # A revision that was altered in the database may not be readable.
    with suppress(ValueError):
        held = document.model_copy(update={"shared": revision.document.shared})
        return held.hash == revision.hash
    return False


def is_submitted(file: AnyFile) -> bool:
    """Whether the instance has, or once had, this very wording."""
    if isinstance(file, SharedFile):
        return shared.versions_of(file.key).filter(hash=file.hash).exists()
    revisions = Revision.objects.filter(template__key=file.key).order_by("-number")
    return any(_is_same(revision, file.document) for revision in revisions.iterator(10))


def read_for_push(paths: list[Path]) -> list[AnyFile]:
    """What was submitted is not checked again, so that a check added since cannot block another file's push."""
    return checking.read_all(paths, shared.library(), is_submitted)


def _revision_named(name: str, *, latest: bool) -> Revision:
    """For `key`, its released revision or else its latest; for `key@3`, that one."""
    key, _, number = name.partition("@")
    revisions = Revision.objects.filter(template__key=key, template__built_in=False).order_by("number")
    if number:
        revision = revisions.filter(number=number if number.isdecimal() else 0).last()
    else:
        revision = revisions.filter(in_change_set=None).last()
    if revision is None:
        raise Refused(f"There is no revision of {name}.")
    return revision if number or latest else revision.template.released or revision


def pull(names: list[str], folder: Path, *, latest: bool, force: bool) -> Iterator[str]:
    """Write these templates, clauses and layouts, with all that they use. No names means everything."""
    releases.record_due()
    versions = shared.versions_in_use() | (shared.versions_waiting() if latest else {})
    known = Template.objects.filter(built_in=False, revisions__isnull=False).distinct()
    template_keys = set(known.values_list("key", flat=True))
    revisions = [
        _revision_named(name, latest=latest)
        for name in names or known.filter(retired_at=None).order_by("key").values_list("key", flat=True)
        if name in template_keys or name not in versions
    ]
    wanted = set(names or versions)
    for revision in revisions:
        yield _pull_revision(revision, folder, force=force)
        wanted |= revision.document.shared.keys()
    library = {key: version.wording for key, version in versions.items()}
    for key in sorted(_with_those_used(wanted, library)):
        # A template can have the same key.
        stem = f"{key}.shared" if key in template_keys else key
        yield _pull_shared(versions[key], folder / f"{stem}.toml", force=force)


def _with_those_used(keys: set[str], library: Mapping[str, SharedWording]) -> set[str]:
    found, waiting = set(), keys & library.keys()
    while waiting:
        found.add(key := waiting.pop())
        for locale in library[key].wording:
            waiting |= (keys_used(text_of(library[key], locale), locale, library) & library.keys()) - found
    return found


def _file_there(path: Path, *, force: bool) -> AnyFile | None:
    """The file that a pull would overwrite. Refuses if that would lose wording."""
    if force or not path.exists():
        return None
    with suppress(BadFile):
        if is_submitted(there := file_format.load(path)) and there.key == path.name.partition(".")[0]:
            return there
    raise Refused(f"{path} has changes that were never pushed. Push them, or overwrite them with --force.")


def _pull_revision(revision: Revision, folder: Path, *, force: bool) -> str:
    if fault := integrity.fault_of(revision):
        raise Refused(f"{revision}: {fault}")
    template, entry = revision.template, entry_of(revision.template)
    path = folder / f"{template.key}.toml"
    there = _file_there(path, force=force)
    # Rewriting it would only lose its comments.
    if (
        isinstance(there, TemplateFile)
        and _is_same(revision, there.document)
        and (there.name, there.entry or Entry()) == (template.name, entry)
    ):
        return f"{path} is already {revision}"
    contents = attachments.stored_contents(revision)
    write_file(TemplateFile(template.key, template.name, revision.document, contents, entry), folder)
    return f"{path} is now {revision}"


def _pull_shared(version: SharedVersion, path: Path, *, force: bool) -> str:
    label = f"version {version.number} of the {version.wording.kind} {version.key}"
    if (there := _file_there(path, force=force)) and there.hash == version.hash:
        return f"{path} is already {label}"
    file = SharedFile(version.key, version.wording, attachments.stored_images(version.wording.images, label))
    beside = {attachments.image_place(path.stem, each): each for each in version.wording.images}
    _write(path, file_format.write_shared(file, path.stem), beside, file.contents)
    return f"{path} is now {label}"


def write_file(file: TemplateFile, folder: Path) -> Path:
    """Write the template's TOML file, with its attachments and images beside it."""
    beside = {attachments.image_place(file.key, each): each for each in file.document.images}
    beside |= {attachments.place(file.key, each): each for each in file.document.attachments}
    _write(path := folder / f"{file.key}.toml", file_format.write(file), beside, file.contents)
    return path


def _write(
    path: Path, text: str, beside: Mapping[PurePosixPath, File], contents: Mapping[str, bytes]
) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for place, file in beside.items():
            (path.parent / place).parent.mkdir(parents=True, exist_ok=True)
            (path.parent / place).write_bytes(contents[file.sha256])
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise Refused(f"{path} cannot be written: {error.strerror}.") from None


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
def push(files: list[AnyFile], *, summary: str, release: bool, override: str, by: Person) -> list[str]:
    """Submit every changed file, and each template that uses a changed clause or layout, in one transaction.

    Returns the lines of a report.
    """
    if release and not Instance.current().is_test:
        raise Refused("Only a test instance releases without approval. Push without --release.")
    # Before any template's lock, as a change in the console takes it.
    Lock.SHARED_WORDING.acquire()
    wordings = checking.shared_in(files)
    changed, library = change_sets.changed_among(wordings), {**shared.library(), **wordings}
    for each in files:
        image_storage.store(
            (each.wording if isinstance(each, SharedFile) else each.document).images, each.contents
        )
    own = sorted((each for each in files if isinstance(each, TemplateFile)), key=lambda each: each.key)
    pushed = [(file, _template_for(file, by)) for file in own]
    edited = {file.key for file, template in pushed if not _is_released(template, file)}
    reports = [
        f"The {each.kind} {key} is unchanged" for key, each in sorted(wordings.items()) if key not in changed
    ]
    try:
        change_set = change_sets.submit(
            wordings, summary=summary, by=by, pushed=True, skip_approval=release, leave_out=edited
        )
    except change_sets.DependentsFail as refusal:
        raise BadFile("\n".join([*_failures(refusal, own), refusal.message])) from None
    if change_set:
        reports += finish_push(change_set, release=release, override=override, by=by)
    carried = set(change_set.members.values_list("revision__template_id", flat=True)) if change_set else set()
    for file, template in pushed:
        if file.key not in edited:
            reports += [] if template.pk in carried else [f"{template.released} is unchanged"]
        elif same := None if release else _already_waiting(template, file, changed):
            reports.append(f"{same} is unchanged")
        else:
            revision = _submit(template, file, library, summary=summary, skip_approval=release, by=by)
            reports.append(_release(revision, override, by) if release else _ask_for_approval(revision, by))
            if outdated := translations.summary(revision):
                reports.append(f"{revision}: {outdated}")
    return reports


def _failures(refusal: change_sets.DependentsFail, files: list[TemplateFile]) -> Iterator[str]:
    """A template that has a file in this push is named by that."""
    sources = {file.key: file.source for file in files}
    for revision, problems in refusal.failures.items():
        source = sources.get(revision.template.key) if revision.pk == revision.template.released_id else None
        for each in problems:
            line = f", line {each.line}" if each.line else ""
            yield source.describe(each) if source else f"{revision}: {each.part}{line}: {each.message}"


def _submit(
    template: Template,
    file: TemplateFile,
    library: Mapping[str, SharedWording],
    *,
    summary: str,
    skip_approval: bool,
    by: Person,
) -> Revision:
    if draft := Draft.objects.filter(template=template).first():
        raise Refused(
            f"{draft.saved_by.name} has a draft of {file.key} in the console. Submit or discard it first."
        )
    attached = {each.sha256: file.contents[each.sha256] for each in file.document.attachments}
    attachment_storage.store(template.pk, attached)
    try:
        return templates.submit(
            template, file.document, summary=summary, by=by, skip_approval=skip_approval, library=library
        )
    except templates.NotReady as refusal:
        raise BadFile("\n".join(map(file.source.describe, refusal.problems))) from None


def _ask_for_approval(revision: Revision, by: Person) -> str:
    path = reverse("revision", args=[revision.template.key, revision.number])
    if approvals.why_push_cannot_be_approved(revision):
        return f"{revision} is submitted for approval, once {by} confirms it at {printed_url(path)}"
    reviewers.notify(revision, settings.PUBLIC_URL and settings.PUBLIC_URL + path)
    return f"{revision} is submitted for approval"


def _release(revision: Revision, override: str, by: Person) -> str:
    try:
        release_revision(revision, override=override, translation_reason=override, by=by)
    except Refused as refusal:
        raise Refused(f"{revision.template.key}: {refusal.message} Use --override REASON.") from None
    return f"{revision} is released without approval, and marked so"


def _template_for(file: TemplateFile, by: Person) -> Template:
    found = Template.objects.filter(key=file.key).first()
    template = base.lock_template(
        (found or templates.create_template(key=file.key, name=file.name, by=by, pushed=True)).pk
    )
    templates.rename(template, file.name, by=by, pushed=True)
    if file.entry is not None:
        try:
            save_entry(template, file.entry, by=COMMAND_LINE)
        except Refused as refusal:
            raise BadFile(f"{file.source.place(refusal.field)}: {refusal.message}") from None
    return template


def _is_released(template: Template, file: TemplateFile) -> bool:
    released = template.released
    return bool(released and _is_same(released, file.document) and not integrity.fault_of(released))


def _already_waiting(
    template: Template, file: TemplateFile, changed: Mapping[str, SharedWording]
) -> Revision | None:
    """The latest revision, if it has the file's content and whatever shared wording this push changes."""
    latest = selectors.revision_history(template).filter(in_change_set=None).first()
    if not latest or not _is_same(latest, file.document):
        return None
    if any(changed.get(key, held) != held for key, held in latest.document.shared.items()):
        return None
    if latest.is_withdrawn or latest.verdict == Meaning.REJECTED:
        if latest.hash != file.hash:
            return None
        raise Refused(f"{latest} has this very content, and was withdrawn or rejected.")
    return None if integrity.fault_of(latest) else latest
