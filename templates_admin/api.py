"""The API for reading and previewing released templates."""

from typing import Annotated, Any

from django.http import Http404, HttpRequest, HttpResponse
from ninja import Path, Query, Router, Schema
from pydantic import AfterValidator, Field

from notifications.accounts.api_keys import needs
from notifications.accounts.models import Instance
from notifications.accounts.scopes import KeyScope
from notifications.content import catalogue, sms
from notifications.content.catalogue import CompiledRevision
from notifications.content.document import normalise_locale
from notifications.content.models import Template
from notifications.core import clock
from notifications.core.api import (
    MAX_PAGE_SIZE,
    Paged,
    Strict,
    problem_response,
    refuse_unknown_filters,
    respond,
)
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.zones import normalise_zone
from notifications.ledger.intake.requests import MAX_REQUEST_BYTES

router = Router(tags=["Templates"])
TemplateKey = Annotated[str, Path(description="The template's key.", examples=["payout-hold"])]


class TemplateOut(Schema):
    """A template, as its released revision stands."""

    key: str = Field(description="What a notice gives as `template`.")
    name: str = Field(description="Its name in the console.")
    revision: str = Field(description="The released revision.", examples=["payout-hold@3"])
    hash: str = Field(description="The hash that its approver signed.")
    reviewed: bool = Field(description="False if a test instance released it straight from a file.")
    contract: dict[str, Any] = Field(description="The JSON Schema that a notice's `data` must meet.")
    contract_hash: str = Field(description="Changes when the contract does. A notice can pin it.")
    samples: dict[str, dict[str, Any]] = Field(description="Examples of `data`, by name.")
    channels: list[Channel] = Field(description="In the order in which they are tried.")
    locales: list[str] = Field(description="Those that it has wording for.")
    default_locale: str = Field(description="Used when a notice names none that it has.")
    category: str = Field(description="`legal`, `transactional` or `optional`.")
    caller_attachments: str = Field(
        description="Whether a notice's `attachments` are `refused`, `optional` or `required`."
    )


class TemplateList(Schema):
    items: list[TemplateOut]
    next: str | None


class TemplateQuery(Paged):
    limit: int = Field(MAX_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)


class PreviewRequest(Strict):
    data: dict[str, Any] | None = Field(None, description="The template's first sample, if left out.")
    locale: Annotated[str, AfterValidator(normalise_locale)] | None = Field(
        None, description="The template's own, if left out.", examples=["es"]
    )
    time_zone: str | None = Field(None, max_length=64, description="The instance's own, if left out.")


class AttachmentOut(Schema):
    name: str = Field(description="The file's name.")
    type: str = Field(description="Its media type.")
    size: int = Field(description="In bytes.")
    sha256: str = Field(description="Of its bytes, in hex.")
    fixed: bool = Field(description="True for a file that is part of the revision.")


class ImageOut(Schema):
    name: str = Field(description="The image's name.")
    type: str = Field(description="Its media type.")
    size: int = Field(description="In bytes.")
    sha256: str = Field(description="Of its bytes, in hex.")
    content_id: str = Field(description="What follows `cid:` in the HTML.")


class EmailOut(Schema):
    sender: str = Field(description="The From header.")
    reply_to: str = Field(description="The Reply-To header, or empty.")
    subject: str = Field(description="On one line.")
    text: str = Field(description="The plain part.")
    html: str = Field(description="The HTML part, in its layout.")
    attachments: list[AttachmentOut] = Field(
        [], description="The revision's own files. Absent if it has none."
    )
    images: list[ImageOut] = Field([], description="Those that travel inside it. Absent if it has none.")


class SmsOut(Schema):
    text: str = Field(description="The whole message.")
    encoding: str = Field(description="The alphabet that it needs, which sets the size of a segment.")
    segments: int = Field(description="How many parts it is sent and billed as.")
    forced_by: list[str] = Field(description="The characters that forced UCS-2.")


class PreviewOut(Schema):
    revision: str = Field(description="The revision that was rendered.")
    locale: str = Field(description="The locale of the wording that was used.")
    email: EmailOut | None = Field(description="Null if the template sends no email.")
    sms: SmsOut | None = Field(description="Null if the template sends no SMS.")


def _released(templates: list[Template]) -> list[tuple[Template, CompiledRevision]]:
    revisions = catalogue.released([template.key for template in templates], clock.now())
    return [(template, revision) for template in templates if (revision := revisions[template.key])]


def _one(key: str) -> tuple[Template, CompiledRevision]:
    if "\0" in key or not (found := _released(list(Template.objects.filter(key=key)))):
        raise Http404
    template, revision = found[0]
    return template, revision.usable()


def _describe(template: Template, revision: CompiledRevision) -> dict[str, Any]:
    document = revision.renderer.document
    return {
        "key": template.key,
        "name": template.name,
        "revision": revision.label,
        "hash": revision.hash,
        "reviewed": revision.reviewed,
        "contract": document.contract,
        "contract_hash": revision.contract_hash,
        "samples": document.samples,
        "channels": revision.channels,
        "locales": list(document.wording),
        "default_locale": document.default_locale,
        "category": revision.policy.category,
        "caller_attachments": document.caller_attachments,
    }


@router.get("/templates", response=TemplateList, **needs(KeyScope.READ_TEMPLATES))
def list_templates(request: HttpRequest, query: Query[TemplateQuery]) -> HttpResponse:
    """Released templates with their contracts, by key. A page may be short, so go on until `next` is null."""
    refuse_unknown_filters(request, query)
    if "\0" in (after := query.cursor or ""):
        raise Refused("This is not the `next` of an earlier reply.", field="cursor")
    found = list(Template.objects.filter(key__gt=after).order_by("key")[: query.limit + 1])
    page = found[: query.limit]
    cursor = page[-1].key if len(found) > query.limit else None
    return respond(
        {"items": [_describe(*each) for each in _released(page) if not each[1].fault], "next": cursor}
    )


@router.get(
    "/templates/{key}", response=TemplateOut, summary="Read a template", **needs(KeyScope.READ_TEMPLATES)
)
def get_template(request: HttpRequest, key: TemplateKey) -> HttpResponse:
    """A template with no released revision is not found."""
    return respond(_describe(*_one(key)))


@router.post(
    "/templates/{key}/preview",
    summary="Preview a template",
    response=PreviewOut,
    **needs(KeyScope.READ_TEMPLATES),
)
def preview_template(request: HttpRequest, key: TemplateKey, wanted: PreviewRequest) -> HttpResponse:
    """Renders the released revision as intake would. Nothing is stored or sent."""
    revision = _one(key)[1]
    renderer, locale = revision.renderer, wanted.locale or ""
    if len(request.body) > MAX_REQUEST_BYTES:
        raise Refused(
            f"A preview's request is at most {MAX_REQUEST_BYTES // 1024} KiB of JSON.", field="data"
        )
    zone = normalise_zone(wanted.time_zone or Instance.current().time_zone, field="time_zone")
    data = next(iter(renderer.document.samples.values())) if wanted.data is None else wanted.data
    faults = renderer.contract.faults(data)
    if first := next(faults, None):
        return problem_response(422, first, also=faults)
    content: dict[str, Any] = {
        each: renderer.render(each, data, locale=locale, zone=zone) for each in revision.channels
    }
    if text := content.get(Channel.SMS):
        size = sms.measure(text["text"])
        text.update(encoding=size.encoding, segments=size.segments, forced_by=size.forced_by)
    chosen = renderer.document.locale_for(locale)
    return respond(
        {
            "revision": revision.label,
            "locale": chosen,
            "email": content.get("email"),
            "sms": content.get("sms"),
        }
    )
