"""House rules: their list, one rule's page, and proposing and deciding a change."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from notifications.accounts.context import signed_in
from notifications.content import catalogue
from notifications.content.checks.problems import Problem
from notifications.content.house_rules import findings, selectors, services
from notifications.content.house_rules.checks import Breach
from notifications.content.house_rules.models import HouseRule
from notifications.content.models import Revision
from notifications.core.action_views import ActionView
from notifications.core.audit import sentences
from notifications.core.forms import ReasonForm
from notifications.core.notes.selectors import note_of_each
from notifications.core.permissions import Permission, requires
from templates_admin import preview
from templates_admin.forms.house_rules import RULE_FORMS, RuleForm

_PAGES = "templates_admin/house_rules"
_BREACHES_SHOWN = 5


@requires(Permission.VIEW_TEMPLATES)
def rule_list(request: HttpRequest) -> HttpResponse:
    rules = sorted(HouseRule.objects.all(), key=lambda rule: rule.name.casefold())
    found = findings.in_use({rule.current for rule in rules if not rule.ended_at})
    context = {
        "rules": [(rule, _summary(found[rule.current])) for rule in rules if not rule.ended_at],
        "ended": [rule for rule in rules if rule.ended_at],
        "forms": RULE_FORMS,
    }
    return render(request, f"{_PAGES}/list.html", context)


def _summary(covered: dict[Revision, list[Breach]]) -> dict[str, int]:
    """Templates are counted, since one may have both a released and a scheduled revision."""
    return {
        "covered": len({revision.template_id for revision in covered}),
        "breaking": len({revision.template_id for revision, breaches in covered.items() if breaches}),
    }


def _effect(covered: dict[Revision, list[Breach]]) -> dict[str, Any]:
    """For `effect.html`."""
    rows = []
    for revision, breaches in covered.items():
        if shown := [Problem(each.part, each.message, each.line) for each in breaches[:_BREACHES_SHOWN]]:
            document = catalogue.compiled(revision.pk).renderer.document
            rows.append((revision, preview.locate(shown, document), len(breaches) - len(shown)))
    return {**_summary(covered), "rows": rows}


@requires(Permission.VIEW_TEMPLATES)
def rule_detail(request: HttpRequest, pk: int) -> HttpResponse:
    rule, person = get_object_or_404(HouseRule, pk=pk), signed_in(request)
    shown = {"effect": rule.current if rule.is_in_force else None, "proposed_effect": rule.proposed}
    found = findings.in_use({terms for terms in shown.values() if terms})
    events = selectors.history(rule)
    notes = note_of_each(events)
    context = {
        "rule": rule,
        "why_cannot_approve": services.why_cannot_approve(rule, person),
        "can_decline": not services.why_cannot_decline(rule, person),
        "reason": next((note for event, note in notes.items() if event.object_kind == selectors.KIND), None),
        "events": [(each, notes.get(each.event)) for each in sentences.describe(events)],
        **{name: _effect(found[terms]) for name, terms in shown.items() if terms},
    }
    return render(request, f"{_PAGES}/rule.html", context)


class NewRuleView(ActionView):
    permission = Permission.REVIEW_TEMPLATES
    heading, verb, back = "{view.title}", "Propose the rule", "house-rules"
    consequence = (
        "Next you see which released templates break it. It takes effect when someone else approves it."
    )

    @property
    def title(self) -> str:
        return self.get_form_class().title

    def get_form_class(self) -> type[RuleForm]:
        if self.kwargs["kind"] not in RULE_FORMS:
            raise Http404
        return RULE_FORMS[self.kwargs["kind"]]

    def act(self, form: RuleForm) -> HttpResponse:
        rule = services.propose(None, form.terms, reason=form.cleaned_data["reason"], by=self.person)
        return redirect("house-rule", rule.pk)


class RuleActionView(ActionView):
    """A form about the rule that the URL names."""

    permission = Permission.REVIEW_TEMPLATES
    model, back = HouseRule, "house-rule"
    object: HouseRule

    def get_state(self) -> Any:
        return [self.object.terms, self.object.proposed_terms, str(self.object.proposed_at)]


class ChangeRuleView(RuleActionView):
    heading, verb = "Change the house rule “{object.name}”", "Propose the change"
    consequence = "The rule stays as it is until an approver other than you approves the change."

    def get_form_class(self) -> type[RuleForm]:
        return RULE_FORMS[self.object.current.kind]

    def get_initial(self) -> dict[str, Any]:
        return self.object.current.model_dump()

    def get_obstacle(self) -> str:
        return services.why_cannot_propose(self.object)

    def act(self, form: RuleForm) -> None:
        services.propose(self.object, form.terms, reason=form.cleaned_data["reason"], by=self.person)


class EndRuleView(RuleActionView):
    form_class = ReasonForm
    heading, verb = "End the house rule “{object.name}”", "Propose to end it"
    consequence = "It stays in force until an approver other than you approves its end."

    def get_obstacle(self) -> str:
        return services.why_cannot_propose(self.object)

    def act(self, form: ReasonForm) -> None:
        services.propose(self.object, None, reason=form.cleaned_data["reason"], by=self.person)


class ApproveRuleView(RuleActionView):
    permission = Permission.APPROVE_TEMPLATES
    template_name = f"{_PAGES}/approve.html"
    heading, verb = "Approve the proposal for “{object.name}”", "Approve"
    success_message = "Your approval is on the record."

    def get_obstacle(self) -> str:
        return services.why_cannot_approve(self.object, self.person)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        terms = self.object.proposed
        effect = _summary(findings.in_use([terms])[terms]) if terms else None
        return super().get_context_data(rule=self.object, effect=effect, **kwargs)

    def act(self, form: forms.Form) -> None:
        services.approve(self.object, by=self.person)


class DeclineRuleView(RuleActionView):
    form_class = ReasonForm
    heading, verb = "Turn down the proposal for “{object.name}”", "Turn it down"
    consequence = "The rules in force stay as they are."
    success_message = "The proposal is turned down."

    def get_obstacle(self) -> str:
        return services.why_cannot_decline(self.object, self.person)

    def act(self, form: ReasonForm) -> None:
        services.decline(self.object, reason=form.cleaned_data["reason"], by=self.person)
