"""House rules: who puts them in force, and what they find."""

import pytest

from notifications.accounts.models import Person
from notifications.content.engine.shared import with_shared
from notifications.content.house_rules import services
from notifications.content.house_rules.checks import breaches
from notifications.content.house_rules.models import HouseRule
from notifications.content.house_rules.terms import Terms
from notifications.content.services.templates import NotReady
from notifications.content.shared.services import DependentsFail
from notifications.core.errors import Refused
from tests.content.documents import clause, document, layout, submitted
from tests.templates_admin.library import approve_all, house_rule, move_office, press
from tests.templates_admin.pages import words

PHRASES = Terms(name="Rule", kind="phrases", phrases=("risk free",))
DOMAINS = Terms(name="Rule", kind="domains", domains=("example.com",))
CLAUSE = Terms(name="Rule", kind="clause", clause="footer", channels=("email",))
LIBRARY = {
    "footer": clause("Our address"),
    "promise": clause("One\nIt is risk free"),
    "look": layout('{{ content }}{% render "footer" %}'),
}
FOOTER = '{% render "footer" %}'


@pytest.mark.parametrize(
    ("rule", "wording", "lines"),
    [
        (PHRASES, {"body": "One\nIt is RISK-free."}, [2]),
        (PHRASES, {"body": "It is **risk**\nfree."}, [1]),
        (PHRASES, {"body": "{% if name == 'x' %}risk{% else %}sugar{% endif %} free"}, [1]),
        (PHRASES, {"body": "{% if name %}risk{% else %}free{% endif %}"}, []),
        (PHRASES, {"body": "Asterisk freely"}, []),
        (PHRASES, {"body": 'One\nTwo\n{% render "promise" %}'}, [3]),
        (PHRASES, {"body": "", "html": "<p>ri<b>sk</b>&nbsp;free</p>"}, [1]),
        (PHRASES, {"subject": "Risk free"}, [1]),
        (DOMAINS, {"body": "[a](https://pay.example.com/{{ name }}) https://example.com"}, []),
        (DOMAINS, {"body": "One\n[a](https://example.com.example.org/)"}, [2]),
        (DOMAINS, {"body": "[a](https://example.com@example.org/)"}, [1]),
        (DOMAINS, {"body": "[a]({{ name }})"}, [1]),
        (DOMAINS, {"sms": "See https://example.org/x"}, [1]),
        (DOMAINS, {"body": "", "html": '<a href="https://example.org">a</a>'}, [1]),
        (CLAUSE, {"body": FOOTER}, []),
        (CLAUSE, {"shared_layout": "look"}, []),
        (CLAUSE, {}, [None]),
        (CLAUSE, {"body": f"{{% if name %}}{FOOTER}{{% endif %}}"}, [1]),
        (CLAUSE, {"body": "", "html": f'Hi<div style="display:none">{FOOTER}</div>'}, [1]),
    ],
)
def test_a_rule_reads_every_branch_as_it_shows(rule, wording, lines):
    assert [each.line for each in breaches(with_shared(document(**wording), LIBRARY), [rule])] == lines


def test_a_rule_lists_what_breaks_it_and_takes_a_second_person(world, author, approver):
    page = press(
        author,
        "/house-rules/new/phrases/",
        "Propose",
        name="Plain",
        phrases="independent\ntemporary hold",
        category="legal",
        reason="Policy.",
    )
    assert "Payout hold" in words(page)
    assert "Change of terms" not in words(page)
    breaking = document("A temporary hold", policy={"category": "legal"})
    submitted(world, breaking)
    rule = HouseRule.objects.get()
    Person.objects.filter(pk=world.person("author").pk).update(roles=["author", "approver"])
    with pytest.raises(Refused, match="another approver"):
        services.approve(rule, by=world.person("author"))
    assert f"/house-rules/{rule.pk}/" in approver.get("/approvals/").text
    press(approver, f"/house-rules/{rule.pk}/approve/", "Approve")
    with pytest.raises(NotReady):
        submitted(world, breaking)
    submitted(world, document("A temporary hold"))
    assert "must not say “independent”" in words(approver.get("/templates/payout-hold/4/"))


def test_a_tag_that_a_rule_names_comes_off_only_with_an_approvers_reason(world, author, approver):
    tags = "/templates/security-alert/tags/"
    press(author, tags, "Save", tags="Payments")
    house_rule(world, tag="payments", phrases=("dear",))
    with pytest.raises(NotReady):
        submitted(world)
    assert "Only an approver" in words(press(author, tags, "Save", tags=""))
    press(approver, tags, "Save", tags="", reason="It is no payment.")
    submitted(world)


def test_an_old_breach_does_not_stop_a_change_set_and_a_new_one_does(world):
    house_rule(world, phrases=("seller terms", "bad street"))
    with pytest.raises(DependentsFail):
        move_office(world, "2 Bad Street")
    assert len(approve_all(world, move_office(world)).released_now) == 4
