"""What the house rules find in a revision, for its page and its template's."""

from typing import Any

from django import template

from notifications.content import catalogue
from notifications.content.house_rules import findings, selectors
from notifications.content.models import Revision
from notifications.content.register.selectors import tags_of
from notifications.core.notes.selectors import note_of_each
from templates_admin import preview

register = template.Library()
_MAX_SHOWN = 50


@register.inclusion_tag("templates_admin/house_rules/findings.html", takes_context=True)
def house_rule_findings(context: template.Context, revision: Revision | None) -> dict[str, Any]:
    if not revision or revision.template.built_in or revision.is_withdrawn:
        return {}
    rules = dict.fromkeys(rule.current for rule in selectors.in_force())
    if not rules or (compiled := catalogue.compiled(revision.pk)).fault:
        return {}
    found = findings.of_revision(revision, rules, tags_of(revision.template))
    problems = [breach.problem for breaches in found.values() for breach in breaches]
    departures = list(findings.departures(revision))
    notes = note_of_each(each.untagging for each in departures if each.untagging)
    return {
        "request": context["request"],
        "revision": revision,
        "category": compiled.policy.category,
        "problems": preview.locate(problems[:_MAX_SHOWN], compiled.renderer.document),
        "more": len(problems[_MAX_SHOWN:]),
        "departures": [(each, each.untagging and notes.get(each.untagging)) for each in departures],
    }
