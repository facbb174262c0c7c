"""What house rules find in revisions that exist already. None of it stops a release or a notice."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from django.db.models import Q

from notifications.content import catalogue, integrity
from notifications.content.house_rules import checks, selectors
from notifications.content.house_rules.checks import Breach
from notifications.content.house_rules.models import HouseRule
from notifications.content.house_rules.terms import Terms
from notifications.content.models import Revision, Template
from notifications.content.register import selectors as register
from notifications.core.audit.models import AuditEvent

_MAX_CACHED = 20_000
# By a revision's hash and a rule. None if the rule is for another category.
_found: dict[tuple[str, Terms], list[Breach] | None] = {}


def of_revision(
    revision: Revision, rules: Collection[Terms], tags: Collection[str]
) -> dict[Terms, list[Breach]]:
    """The breaches of each of these rules that covers it. Nothing for an altered revision, which is never sent."""
    if len(_found) > _MAX_CACHED:
        _found.clear()
    known = {rule: _found.get((revision.hash, rule), ...) for rule in rules if rule.tag in ("", *tags)}
    if unknown := [rule for rule, found in known.items() if found is ...]:
        if (compiled := catalogue.compiled(revision.pk)).fault or compiled.hash != revision.hash:
            return {}
        covering = [rule for rule in unknown if rule.covers(compiled.policy.category, tags)]
        breaches = checks.breaches(compiled.renderer.document, covering)
        for rule in unknown:
            own = [each for each in breaches if each.rule == rule] if rule in covering else None
            known[rule] = _found[revision.hash, rule] = own
    return {rule: found for rule, found in known.items() if isinstance(found, list)}


def in_use(rules: Collection[Terms]) -> dict[Terms, dict[Revision, list[Breach]]]:
    """For each rule, the released and scheduled revisions that it covers, by their templates' names."""
    templates, tags = Template.objects.filter(built_in=False), register.tags_by_template()
    revisions = Revision.objects.filter(
        Q(pk__in=templates.values("released_id")) | Q(pk__in=templates.values("scheduled_id"))
    )
    found: dict[Terms, dict[Revision, list[Breach]]] = {rule: {} for rule in rules}
    listed = revisions.select_related("template").defer("document_json") if rules else revisions.none()
    for revision in sorted(listed, key=lambda each: (each.template.name.casefold(), each.number)):
        for rule, breaches in of_revision(revision, rules, tags[revision.template_id]).items():
            found[rule][revision] = breaches
    return found


@dataclass(frozen=True)
class Departure:
    """A rule that covered a template, and does not cover this revision of it."""

    rule: HouseRule
    # The category that it had, or the event that took the tag off.
    category: str
    untagging: AuditEvent | None
    # What the revision would break, were it still covered.
    breaches: list[Breach]


def departures(revision: Revision) -> Iterator[Departure]:
    """Since the revision in use, or else since the last one that was approved before this one."""
    template, document = revision.template, revision.document
    proven = integrity.of_template(template.pk).statement.revisions
    approved = [pk for pk, facts in proven.items() if facts.is_approved and facts.number < revision.number]
    earlier_id = template.released_id or max(approved, default=None)
    if earlier_id == revision.pk:
        return
    category = catalogue.compiled(earlier_id).policy.category if earlier_id else document.policy.category
    since = Revision.objects.filter(pk=earlier_id or 0).values_list("submitted_at", flat=True).first()
    removals = {
        tag: event for event in register.tag_changes(template, since) for tag in event.detail["removed"]
    }
    tags = register.tags_of(template)
    for rule in selectors.in_force():
        terms = rule.current
        covered = any(terms.covers(each, [*tags, *removals]) for each in (category, document.policy.category))
        if covered and not terms.covers(document.policy.category, tags):
            yield Departure(
                rule,
                category if terms.category not in ("", document.policy.category) else "",
                None if terms.tag in tags else removals.get(terms.tag),
                checks.breaches(document, [terms]),
            )
