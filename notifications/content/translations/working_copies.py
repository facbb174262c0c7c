"""The newest wording of a template, a clause or a layout, which is what gets translated."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from notifications.content.document import Document
from notifications.content.engine.shared import with_shared
from notifications.content.models import Template
from notifications.content.services import drafts
from notifications.content.shared import selectors as shared
from notifications.content.shared.models import SharedVersion
from notifications.content.translations import selectors
from notifications.content.translations.history import Outdated
from notifications.content.translations.texts import Texts, Translatable
from notifications.core.errors import Refused


@dataclass(frozen=True)
class WorkingCopy:
    owner: Template | SharedVersion
    content: Translatable

    @classmethod
    def of(cls, owner: Template | SharedVersion) -> "WorkingCopy":
        return cls(owner, drafts.working_copy(owner)[0] if isinstance(owner, Template) else owner.wording)

    @property
    def kind(self) -> str:
        return selectors.TEMPLATE if isinstance(self.owner, Template) else selectors.SHARED

    @property
    def key(self) -> str:
        return self.owner.key

    @cached_property
    def texts(self) -> Texts:
        return Texts.of(self.content)

    @cached_property
    def outdated(self) -> list[Outdated]:
        """In its own wording."""
        if isinstance(self.owner, SharedVersion):
            return selectors.in_version(self.owner)
        assert isinstance(self.content, Document)
        return selectors.in_draft(self.owner, self.content)


def named(keys: Collection[str]) -> list[WorkingCopy]:
    """Those with these keys, and the clauses and layouts that the templates use. No keys means all but the retired."""
    versions, templates = shared.starting_versions(), Template.objects.filter(built_in=False).order_by("key")
    copies = [
        WorkingCopy.of(each)
        for each in (templates.filter(key__in=keys) if keys else templates.filter(retired_at=None))
    ]
    if unknown := set(keys) - {each.key for each in copies} - versions.keys():
        raise Refused(f"There is no template, clause or layout with the key {min(unknown)}.")
    wanted = set(keys or versions)
    library = {key: version.wording for key, version in versions.items()}
    for copy in copies if keys else ():
        assert isinstance(copy.content, Document)
        wanted.update(with_shared(copy.content, library).shared)
    return copies + [WorkingCopy.of(version) for key, version in sorted(versions.items()) if key in wanted]
