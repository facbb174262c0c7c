"""The editor's form for the delivery policy."""

import re

from django import forms

from notifications.accounts.models import Person
from notifications.content.policy import Policy
from notifications.core.errors import Refused
from notifications.core.forms import TimeField
from notifications.core.permissions import Permission
from templates_admin.forms.base import Content, SectionForm
from templates_admin.policy_summary import OUTCOMES

_LADDERS = ("retry_after", "poll_after", "watch_after")
_SPANS = ("expires_after", "deliver_within")
_CHOICES = ("category", "priority", "on_failure", "on_unknown", "on_unconfirmed")


def _choice(label: str, choices: dict[str, str], hint: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=list(choices.items()), help_text=hint, required=False)


def _outcomes(*names: str) -> dict[str, str]:
    return {name: OUTCOMES[name].capitalize() for name in names}


def _text(label: str, hint: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=hint, required=False, max_length=400)


class PolicyForm(SectionForm):
    title = "Delivery policy"

    category = _choice(
        "Kind of notice", {"transactional": "Transactional", "legal": "Legal", "optional": "Optional"}
    )
    approvers = forms.TypedChoiceField(
        label="Approvers",
        choices=[(1, "One"), (2, "Two")],
        coerce=int,
        help_text="Going from two to one takes two approvals.",
    )
    named_approvers = forms.MultipleChoiceField(
        label="Who may approve",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With nobody ticked, any approver may.",
    )
    channels = _choice(
        "Channels",
        {
            "": "Those with wording, email first",
            "email,sms": "Email, then SMS",
            "sms,email": "SMS, then email",
            "email": "Email only",
            "sms": "SMS only",
        },
    )
    priority = _choice("Priority", {"normal": "Normal", "urgent": "Urgent", "bulk": "Bulk"})
    quiet_hours_start = TimeField(label="Quiet hours start", required=False)
    quiet_hours_end = TimeField(label="Quiet hours end", required=False)
    expires_after = _text("Do not send later than", "Such as 5 min, 2 h or 3 d. Empty for no limit.")
    deliver_within = _text("Ask a person if not delivered within", "Empty for no deadline.")
    on_failure = _choice("If a channel fails for good", {"fallback": "Try the next channel", "stop": "Stop"})
    on_unknown = _choice(
        "If it stays unknown whether the provider took it",
        _outcomes("review", "resend", "fallback", "give_up"),
    )
    on_unconfirmed = _choice(
        "If no delivery report comes",
        {"": "As usual for its kind", **_outcomes("settle", "review", "fallback")},
        "As usual, a person decides for a legal notice, and any other is recorded as accepted.",
    )
    retry_after = _text("Waits between safe retries", "Separated by commas.")
    poll_after = _text("Waits between checks with the provider", "Each is counted from the one before.")
    watch_after = _text(
        "Waits between later checks", "For mail that the provider is still trying to deliver."
    )

    def set_up(self) -> None:
        policy = self.document.policy.model_dump(mode="json")
        self.initial.update(policy, approvers=self.document.approvers, channels=",".join(policy["channels"]))
        self.initial.update({name: ", ".join(policy[name]) for name in _LADDERS})
        self.initial["named_approvers"] = list(self.document.named_approvers)
        self.fields["named_approvers"].choices = _approver_choices(self.document.named_approvers)  # type: ignore[attr-defined]
        # So that the default follows a change of kind.
        if policy["on_unconfirmed"] == Policy(category=policy["category"]).on_unconfirmed:
            self.initial["on_unconfirmed"] = ""
        for edge, time in (policy["quiet_hours"] or {}).items():
            self.initial[f"quiet_hours_{edge}"] = time.removesuffix(":00")

    def write_into(self, content: Content) -> None:
        chosen = self.cleaned_data
        quiet_hours = {edge: chosen[f"quiet_hours_{edge}"] for edge in ("start", "end")}
        if (quiet_hours["start"] is None) != (quiet_hours["end"] is None):
            raise Refused("Give both ends of the quiet hours, or neither.", field="quiet_hours_end")
        content["approvers"] = chosen["approvers"]
        if set(chosen["named_approvers"]) != set(self.document.named_approvers):
            content["named_approvers"] = sorted(set(chosen["named_approvers"]))
        content["policy"] = {
            **{name: chosen[name] for name in _CHOICES if chosen[name]},
            **{name: chosen[name] or None for name in _SPANS},
            **{name: _items(chosen[name]) for name in (*_LADDERS, "channels")},
            "quiet_hours": quiet_hours if quiet_hours["start"] else None,
        }


def _approver_choices(named: tuple[str, ...]) -> list[tuple[str, str]]:
    """Someone who is named but can no longer approve stays in the list, so that saving does not drop them."""
    people = Person.objects.filter(is_active=True).order_by("name")
    able = {
        person.username.lower(): person for person in people if person.has_perm(Permission.APPROVE_TEMPLATES)
    }
    spelt = {name.lower(): name for name in named}
    return [
        *((spelt.get(key, each.username), f"{each.name} ({each.username})") for key, each in able.items()),
        *((name, f"{name} (cannot approve)") for name in named if name.lower() not in able),
    ]


def _items(text: str) -> list[str]:
    return [item for item in re.split("[,;]", text) if item.strip()]
