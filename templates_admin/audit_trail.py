"""Templates, with their drafts, revisions and releases, on the audit trail."""

from collections.abc import Collection, Iterator

from django.db.models import Q
from django.urls import reverse

from notifications.content.house_rules.models import HouseRule
from notifications.content.models import Template
from notifications.content.selectors import template_names
from notifications.content.shared.selectors import newest_versions, versions_of
from notifications.core.audit.registry import KINDS, Name, ObjectKind, register_sentences
from notifications.core.search import MOST_OF_A_KIND

register_sentences(
    {
        "template.created": "created {object}",
        "template.named": "put the name of {object} on record",
        "template.renamed": "renamed {object} from “{was}” to “{name}”",
        "template.tagged": "changed the tags of {object}[, adding {added}][, removing {removed}]",
        "template.retired": "retired {object}[, which ended the use of {revision:revision}]",
        "template.repaired": "repaired the release of {object}",
        "draft.saved": "saved [version {version} of ]the draft of {object}",
        "draft.discarded": "discarded the draft of {object}",
        "revision.submitted": lambda detail: (
            "submitted {revision:revision}[ from a {source}][ in the name of {in_the_name_of}]"
            + (", skipping approval" if detail.get("approval_skipped") else "")
        ),
        "revision.push_confirmed": "confirmed having pushed {revision:revision}",
        "revision.commented": "commented on {revision:revision}",
        "revision.tested": "sent a test of {revision:revision}[, as {notice:notice}]",
        "revision.approved": "approved {revision:revision}",
        "revision.changes_requested": "asked for changes to {revision:revision}",
        "revision.rejected": "rejected {revision:revision}",
        "revision.rendering_accepted": "accepted how {revision:revision} is now rendered",
        "revision.released": (
            "released {revision:revision}[ in place of {replaced:revision}][, as scheduled for {since}]"
        ),
        "revision.withdrawn": "withdrew {revision:revision}",
        "revision.reissued": "issued afresh notices that had used {revision:revision}",
        "release.scheduled": "scheduled the release of {revision:revision} for {at}",
        "release.cancelled": "cancelled the scheduled release of {revision:revision}",
        "release.held_back": "held back the scheduled release of {revision:revision}",
        "release.overridden": "let {revision:revision} through, though it refused {refused} of {tried} recent requests",
        "release.translations_overridden": (
            "let {revision:revision} through, though its wording in {languages} was out of date"
        ),
        "translation.confirmed": "confirmed a translation of {object}[ ({locale}, {part})]",
        "translation.imported": "imported a translation of {object}[ into {locale}][ in the name of {in_the_name_of}]",
        "template.imported": "imported a file into the draft of {object}[ in the name of {in_the_name_of}]",
        "shared.submitted": "submitted version {version} of {object}[ in {change_set:change_set}]",
        "shared.put_in_use": "put version {version} of {object} in use",
        "change_set.submitted": "submitted {object}[ in the name of {in_the_name_of}]",
        "change_set.push_confirmed": "confirmed having pushed {object}",
        "change_set.updated": "brought {object} up to date with what is released",
        "change_set.replaced": "replaced {object} with {by_change_set:change_set}",
        "change_set.cancelled": "took back {object}",
        "change_set.approved": "approved {object}[, signing {signed} and releasing {released} of its revisions]",
        "change_set.changes_requested": "asked for changes to {object}",
        "change_set.rejected": "rejected {object}",
        "house_rule.proposed": "proposed to {change} {object}",
        "house_rule.approved": "approved the proposal to {change} {object}",
        "house_rule.declined": "turned down the proposal to {change} {object}",
        "address.code_sent": "asked for a code to verify an address of their own",
        "address.verified": "verified an address of their own",
    }
)
register_sentences({"recipients.exported": "exported the recipients of {revision:revision}"}, are_looks=True)


def _templates(keys: Collection[str]) -> dict[str, Name]:
    return {
        key: Name(f"the template “{name}”", reverse("template", args=[key]))
        for key, name in template_names(keys).items()
    }


def _revisions(labels: Collection[str]) -> dict[str, Name]:
    """A label reads `key@number`."""
    parts = [label.split("@") for label in labels if label.partition("@")[2].isdecimal()]
    names = template_names(key for key, _ in parts)
    return {
        f"{key}@{number}": Name(
            f"revision {number} of “{names[key]}”", reverse("revision", args=[key, number])
        )
        for key, number in parts
        if key in names
    }


def _house_rules(ids: Collection[str]) -> dict[int, Name]:
    return {
        rule.pk: Name(f"the house rule “{rule.name}”", reverse("house-rule", args=[rule.pk]))
        for rule in HouseRule.objects.filter(
            pk__in=[each for each in ids if each.isdecimal() and len(each) < 19]
        )
    }


def _shared(keys: Collection[str]) -> dict[str, Name]:
    return {
        key: Name(f"the {version.wording.kind} “{key}”", reverse("shared", args=[key]))
        for key, version in newest_versions().items()
        if key in keys
    }


def _change_sets(ids: Collection[str]) -> dict[str, Name]:
    return {
        each: Name(f"change set {each}", reverse("change-set", args=[each]))
        for each in ids
        if each.isdecimal()
    }


def _find_shared(text: str) -> Iterator[tuple[str, str]]:
    if version := versions_of(text.lower()).first():
        yield version.key, version.wording.kind.capitalize()


def _find(text: str) -> Iterator[tuple[str, str]]:
    key, _, number = text.lower().partition("@")
    exact = Template.objects.filter(Q(key=key if number.isdecimal() else text.lower()) | Q(name__iexact=text))
    similar = Template.objects.filter(Q(key__icontains=text) | Q(name__icontains=text)).order_by("key")
    for template in exact or similar[:MOST_OF_A_KIND]:
        yield template.key, f"Its key is {template.key}"


KINDS.register("template", ObjectKind("the template {}", _templates, _find))
KINDS.register("shared", ObjectKind("the shared wording {}", _shared, _find_shared))
KINDS.register("change_set", ObjectKind("change set {}", _change_sets))
KINDS.register("house_rule", ObjectKind("house rule {}", _house_rules))
KINDS.register("revision", ObjectKind("revision {}", _revisions))
