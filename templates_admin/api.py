from typing import Annotated, Any

from django.http import Http404, HttpRequest, HttpResponse
from ninja import Router, Schema
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from notifications.accounts.api_keys import needs
from notifications.accounts.models import Instance
from notifications.accounts.scopes import KeyScope
from notifications.console.api import Problem, respond
from notifications.content import catalogue, sms
from notifications.content.catalogue import Compiled
from notifications.content.document import normalise_locale
from notifications.content.models import Template
from notifications.foundation import clock
from notifications.foundation.errors import Refused
from notifications.foundation.terms import Channel
from notifications.foundation.zones import normalise_zone
from notifications.ledger.requests import MAX_REQUEST_BYTES

router = Router(tags=["Templates"])


class TemplateOut(Schema):
    key: str
    name: str
    revision: str = Field(examples=["payout-hold@3"])
    hash: str
    reviewed: bool = Field(description="False if a test instance released it straight from a file.")
    contract: dict[str, Any] = Field(description="The JSON Schema that a notice's `data` must meet.")
    contract_hash: str
    channels: list[Channel]
    locales: list[str]
    default_locale: str
    category: str


class TemplateList(Schema):
    items: list[TemplateOut]
    next: None = Field(description="The list is always whole.")


class PreviewRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    data: dict[str, Any] | None = Field(None, description="The template's first sample, if left out.")
    locale: Annotated[str, AfterValidator(normalise_locale)] | None = None
    time_zone: str | None = Field(None, max_length=64)


class EmailOut(Schema):
    sender: str
    reply_to: str
    subject: str
    text: str
    html: str


class SmsOut(Schema):
    text: str
    encoding: str
    segments: int
    forced_by: list[str] = Field(description="The characters that forced UCS-2.")


class PreviewOut(Schema):
    revision: str
    locale: str
    email: EmailOut | None
    sms: SmsOut | None


def _released(**conditions: str) -> list[tuple[Template, Compiled]]:
    templates = list(Template.objects.filter(**conditions).order_by("key"))
    revisions = catalogue.released([template.key for template in templates], clock.now())
    return [(template, revision) for template in templates if (revision := revisions[template.key])]


def _one(key: str) -> tuple[Template, Compiled]:
    if "\0" in key or not (found := _released(key=key)):
        raise Http404
    return found[0]


def _describe(template: Template, revision: Compiled) -> dict[str, Any]:
    document = revision.renderer.document
    return {
        "key": template.key,
        "name": template.name,
        "revision": revision.label,
        "hash": revision.hash,
        "reviewed": revision.reviewed,
        "contract": document.contract,
        "contract_hash": revision.contract_hash,
        "channels": revision.channels,
        "locales": list(document.wording),
        "default_locale": document.default_locale,
        "category": revision.policy.category,
    }


@router.get("/templates", response=TemplateList, **needs(KeyScope.READ_TEMPLATES))
def list_templates(request: HttpRequest) -> HttpResponse:
    """Every released template."""
    return respond({"items": [_describe(*each) for each in _released()], "next": None})


@router.get("/templates/{key}", response={200: TemplateOut, 404: Problem}, **needs(KeyScope.READ_TEMPLATES))
def get_template(request: HttpRequest, key: str) -> HttpResponse:
    return respond(_describe(*_one(key)))


@router.post(
    "/templates/{key}/preview",
    response={200: PreviewOut, 404: Problem, 422: Problem},
    **needs(KeyScope.READ_TEMPLATES),
)
def preview_template(request: HttpRequest, key: str, wanted: PreviewRequest) -> HttpResponse:
    """Renders the released revision as intake would. Nothing is stored or sent."""
    revision = _one(key)[1]
    renderer, locale = revision.renderer, wanted.locale or ""
    if len(request.body) > MAX_REQUEST_BYTES:
        raise Refused(
            f"A preview's request is at most {MAX_REQUEST_BYTES // 1024} KiB of JSON.", field="data"
        )
    zone = normalise_zone(wanted.time_zone or Instance.current().time_zone, field="time_zone")
    data = next(iter(renderer.document.samples.values())) if wanted.data is None else wanted.data
    renderer.contract.check(data)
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
