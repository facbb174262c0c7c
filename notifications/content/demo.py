"""The example templates of a test instance. They are submitted, signed and released like any other."""

from importlib import resources
from typing import Any

from notifications.accounts.models import Person
from notifications.accounts.roles import Role
from notifications.content import image_storage, images
from notifications.content.document import Document, SharedWording
from notifications.content.models import Meaning
from notifications.content.services import approvals, drafts, releases, templates
from notifications.content.shared import services as change_sets

_SENDER = {"name": "Example Market", "address": "notices@example.com"}
_TEXT = {"type": "string", "minLength": 1, "maxLength": 200}

_LAYOUT = """<!doctype html>
<html lang="%s"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width"></head>
<body style="margin:0;padding:24px 12px;background:#f2f4f7;font:16px/1.55 Helvetica,Arial,sans-serif;color:#1a1f26">
<div style="max-width:600px;margin:0 auto">
<div style="padding:24px 32px;background:#ffffff;border-top:4px solid #0b2a4a;border-radius:8px">
<img src="image:logo.png" alt="Example Market" height="36">
{{ content }}
</div>
<div style="padding:16px 32px;font-size:13px;color:#535c68">{%% render "legal-footer" %%}</div>
</div></body></html>"""
_FOOTER = {
    "en": "Example Market Ltd, 1 Example Road, London. You get this notice because you have an account with us.",
    "de": "Example Market Ltd, 1 Example Road, London. Sie erhalten diese Mitteilung, da Sie bei uns ein Konto haben.",
    "es": "Example Market Ltd, 1 Example Road, London. Recibe este aviso porque tiene una cuenta con nosotros.",
}


def _contract(**fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


_PAYOUT_BODY = """Dear {{ name }},

We have placed a temporary hold on your payout of **{{ amount | money: currency }}**. We expect to release it on \
**{{ release_date | date }}**.

## Why this happened

Our terms allow us to hold a payout while we review recent activity on an account. A hold is a routine check. It \
does not mean that you have done anything wrong, and the money remains yours.

## What happens next

- You can keep selling, and new orders are not affected.
- If we need a document from you, we will ask for it in your seller account, never by phone.
- Once the review ends, the payout goes to your usual bank account.
"""
_PAYOUT_APPEAL = """
## If you disagree

You may ask us to look at this decision again within %d days, at no cost. Use the \
[appeal form](https://example.com/appeals) or reply to this email.
"""
_PAYOUT_MEDIATION = "\nIf we cannot agree, you may also turn to an independent mediator.\n"


def _payout_hold(*closing: str) -> dict[str, Any]:
    body = _PAYOUT_BODY + "".join(closing) + "\nExample Market, seller payments"
    return {
        "wording": {
            "en": {
                "email": {"subject": "Your payout of {{ amount | money: currency }} is on hold", "body": body}
            }
        },
        "contract": _contract(
            name=_TEXT,
            amount={"type": "number"},
            currency={"type": "string", "pattern": "^[A-Z]{3}$"},
            release_date={"type": "string", "format": "date"},
        ),
        "samples": {
            "Typical": {
                "name": "Sample Seller",
                "amount": 1250.5,
                "currency": "EUR",
                "release_date": "2027-03-01",
            }
        },
        "policy": {"category": "legal"},
        "caller_attachments": "optional",
    }


_APPOINTMENT = {
    "wording": {
        "en": {
            "sms": {
                "body": "Reminder: your appointment is on {{ starts_at | date }} at {{ starts_at | time }}."
            },
            "email": {
                "subject": "Your appointment on {{ starts_at | date }}",
                "body": "Hello {{ name }},\n\nYour appointment is on **{{ starts_at | date: 'full' }}** at"
                " **{{ starts_at | time }}**. If you cannot come, please tell us.",
            },
        },
        "es": {
            "sms": {
                "body": "Recordatorio: su cita es el {{ starts_at | date }} a las {{ starts_at | time }}"
            },
            "email": {
                "subject": "Su cita del {{ starts_at | date }}",
                "body": "Hola, {{ name }}:\n\nSu cita es el **{{ starts_at | date: 'full' }}** a las"
                " **{{ starts_at | time }}**. Si no puede venir, avísenos.",
            },
        },
    },
    "contract": _contract(name=_TEXT, starts_at={"type": "string", "format": "date-time"}),
    "samples": {"Typical": {"name": "Sample Customer", "starts_at": "2027-03-02T09:30:00Z"}},
    "policy": {
        "channels": ["sms", "email"],
        "quiet_hours": {"start": "21:00", "end": "08:00"},
        "expires_after": "1 d",
    },
}

_LOGIN_CODE = {
    "wording": {
        "en": {"sms": {"body": "{{ code }} is your Example Market code. It works for five minutes."}},
        "de": {"sms": {"body": "{{ code }} ist Ihr Code für Example Market. Er gilt fünf Minuten lang."}},
    },
    "contract": _contract(code={"type": "string", "minLength": 4, "maxLength": 12}),
    "samples": {"Typical": {"code": "123456"}},
    "policy": {
        "priority": "urgent",
        "poll_after": ["5 s", "10 s", "15 s"],
        "watch_after": [],
        "retry_after": ["2 s", "5 s", "15 s"],
        "on_unknown": "resend",
        "expires_after": "5 min",
    },
}

_SECURITY_ALERT = {
    "wording": {
        "en": {
            "email": {
                "subject": "New sign-in to your account, {{ name }}",
                "body": "Hello {{ name }},\n\nSomeone has just signed in to your account from a new device. If that"
                " was not you, [change your password](https://example.com/security) now.",
            },
            "sms": {
                "body": "{{ name }}, someone signed in to your account. If it was not you, change your password."
            },
        },
        "de": {
            "email": {
                "subject": "Neue Anmeldung bei Ihrem Konto, {{ name }}",
                "body": "Guten Tag {{ name }},\n\nsoeben hat sich jemand mit einem neuen Gerät bei Ihrem Konto"
                " angemeldet. Waren Sie das nicht, [ändern Sie jetzt Ihr Passwort](https://example.com/security).",
            },
            "sms": {
                "body": "{{ name }}, neue Anmeldung bei Ihrem Konto. Nicht Sie? Ändern Sie Ihr Passwort."
            },
        },
    },
    "contract": _contract(name={"type": "string"}),
    "samples": {"Typical": {"name": "Sample Customer"}},
    "policy": {"poll_after": ["2 s", "3 s", "5 s", "10 s"], "watch_after": [], "on_unconfirmed": "review"},
}

_TERMS_WORDING = {
    "en": (
        "Our seller terms change on {{ effective_date | date }}",
        "Dear {{ name }},\n\nOur seller terms change on **{{ effective_date | date }}**. Please read"
        " [what changes](https://example.com/terms).\n\nIf you do not agree, you may end your contract before"
        " that day at no cost.",
    ),
    "de": (
        "Unsere Verkäuferbedingungen ändern sich am {{ effective_date | date }}",
        "Guten Tag {{ name }},\n\nunsere Verkäuferbedingungen ändern sich am **{{ effective_date | date }}**. Bitte"
        " lesen Sie, [was sich ändert](https://example.com/terms).\n\nWenn Sie nicht einverstanden sind, können Sie"
        " Ihren Vertrag vor diesem Tag kostenlos kündigen.",
    ),
    "es": (
        "Nuestras condiciones para vendedores cambian el {{ effective_date | date }}",
        "Hola, {{ name }}:\n\nNuestras condiciones para vendedores cambian el **{{ effective_date | date }}**. Lea"
        " [qué cambia](https://example.com/terms).\n\nSi no está de acuerdo, puede rescindir su contrato antes de"
        " esa fecha sin coste alguno.",
    ),
}
_TERMS_CHANGE = {
    "wording": {
        locale: {"email": {"subject": subject, "body": body}}
        for locale, (subject, body) in _TERMS_WORDING.items()
    },
    "contract": _contract(name=_TEXT, effective_date={"type": "string", "format": "date"}),
    "samples": {"Typical": {"name": "Sample Seller", "effective_date": "2027-03-01"}},
    "policy": {"category": "legal", "priority": "bulk"},
}

# For each template, its name and its revisions: what changed, the document, and whether it is approved.
_EXAMPLES: dict[str, tuple[str, list[tuple[str, dict[str, Any], bool]]]] = {
    "payout-hold": (
        "Payout hold",
        [
            ("First wording.", _payout_hold(), True),
            ("Explains how to appeal.", _payout_hold(_PAYOUT_APPEAL % 14), True),
            ("The time to appeal is now 30 days.", _payout_hold(_PAYOUT_APPEAL % 30), True),
            ("Mentions mediation.", _payout_hold(_PAYOUT_APPEAL % 30, _PAYOUT_MEDIATION), False),
        ],
    ),
    "appointment-reminder": ("Appointment reminder", [("First wording.", _APPOINTMENT, True)]),
    "login-code": ("Login code", [("First wording.", _LOGIN_CODE, True)]),
    "security-alert": ("Security alert", [("First wording.", _SECURITY_ALERT, True)]),
    "terms-change": ("Change of terms", [("First wording.", _TERMS_CHANGE, True)]),
}


def _install_shared_wording(author: Person) -> None:
    content = resources.files(__package__).joinpath("demo_logo.png").read_bytes()
    logo = images.image_file("logo.png", content)
    image_storage.store([logo], {logo.sha256: content})
    wordings = {
        "legal-footer": {
            "kind": "clause",
            "wording": {locale: {"body": text} for locale, text in _FOOTER.items()},
        },
        "brand": {
            "kind": "layout",
            "wording": {locale: {"html": _LAYOUT % locale} for locale in _FOOTER},
            "images": [logo],
        },
    }
    for key, wording in wordings.items():
        change_sets.submit({key: SharedWording.parse(wording)}, summary="First wording.", by=author)


def install_examples() -> None:
    author, approver = (Person.objects.get(roles=[role]) for role in (Role.AUTHOR, Role.APPROVER))
    _install_shared_wording(author)
    for key, (name, revisions) in _EXAMPLES.items():
        template = templates.create_template(key=key, name=name, by=author)
        for summary, content, approved in revisions:
            layout = "brand" if "email" in content["wording"]["en"] else ""
            document = Document.parse({"sender": _SENDER, "shared_layout": layout, **content})
            draft = drafts.save_draft(template, document, version=0, by=author)
            revision = drafts.submit_draft(template, version=draft.version, summary=summary, by=author)
            if approved:
                approvals.sign(revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=approver)
                releases.release(revision, by=approver)
