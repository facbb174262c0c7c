from notifications.content.document import Document, SharedWording
from notifications.content.models import Meaning, Template
from notifications.content.services import approvals, templates


def document(body="Dear {{ name }}", *, subject="Hello", html="", sms="", sample=None, **more):
    sample = sample or {"name": "Reader"}
    wording = {
        "email": {"subject": subject, "body": body, "html": html},
        "sms": {"body": sms} if sms else None,
    }
    return Document.parse(
        {
            "wording": {"en": wording},
            "sender": {"address": "notices@example.com"},
            "contract": {"type": "object", "properties": {name: {} for name in sample}},
            "samples": {"Typical": sample},
            **more,
        }
    )


def submitted(world, content=None, key="security-alert", by=None):
    template = Template.objects.get(key=key)
    return templates.submit(template, content or document(), summary="", by=by or world.person("author"))


def approve(world, revision, by=None):
    approvals.sign(
        revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=by or world.person("approver")
    )
    return revision


def clause(body, images=(), **translations):
    wording = {
        locale.replace("_", "-"): {"body": text} for locale, text in {"en": body, **translations}.items()
    }
    return SharedWording(kind="clause", wording=wording, images=images)


def layout(html, images=(), **translations):
    wording = {
        locale.replace("_", "-"): {"html": text} for locale, text in {"en": html, **translations}.items()
    }
    return SharedWording(kind="layout", wording=wording, images=images)
