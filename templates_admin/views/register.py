"""Editing a template's register entry."""

from typing import Any

from notifications.content.register import selectors, services
from notifications.content.register.entry import Entry
from notifications.core.errors import Refused
from notifications.core.permissions import Permission, has
from templates_admin.forms.house_rules import TagsForm
from templates_admin.views.base import TemplateActionView


class TagsView(TemplateActionView):
    permission = Permission.REVIEW_TEMPLATES
    form_class = TagsForm
    heading, verb = "Tags of {object.name}", "Save the tags"
    consequence = "Tags group templates, and say which house rules cover them. They take effect at once."

    def get_initial(self) -> dict[str, Any]:
        return {"tags": ", ".join(selectors.tags_of(self.object))}

    def get_state(self) -> object:
        return self.get_initial()

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"asks_reason": has(self.request, Permission.APPROVE_TEMPLATES)}

    def act(self, form: TagsForm) -> None:
        entry, reason = Entry(tags=form.cleaned_data["tags"]), form.cleaned_data.get("reason", "")
        try:
            services.save_entry(self.object, entry, by=self.actor, approvers_reason=reason)
        except Refused as refusal:
            raise Refused(refusal.message, field="reason" if "reason" in form.fields else "tags") from None
