"""Made-up requests for the example templates."""

import random
import secrets
from datetime import datetime, timedelta
from typing import Any

from notifications.core.audit.services import Actor

DEMO = Actor("system", "demo", "The demo")
MIX = {"payout-hold": 4, "security-alert": 3, "appointment-reminder": 2, "login-code": 1}


def pick_template() -> str:
    return random.choices(list(MIX), list(MIX.values()))[0]


def make_up(template: str, now: datetime, *, tag: str = "") -> dict[str, Any]:
    """`tag` goes into the email address, where the sandbox reads it as a fault to act out."""
    number = random.randrange(100_000, 1_000_000)
    name, day = f"Customer {number}", now + timedelta(days=random.randint(2, 14))
    email = {
        "email": f"{random.choice(('customer', 'member', 'seller'))}-{number}{tag and '+' + tag}@example.com"
    }
    phone = {"phone": f"+1{random.choice((212, 312, 415, 617))}55501{number % 50:02}"}
    to, data = {
        "payout-hold": (
            email,
            {"name": name, "amount": number / 100, "currency": "EUR", "release_date": day.date().isoformat()},
        ),
        "security-alert": (email, {"name": name}),
        "appointment-reminder": (email | phone, {"name": name, "starts_at": f"{day.date()}T15:30:00Z"}),
        "login-code": (phone, {"code": str(number)}),
    }[template]
    return {
        "idempotency_key": f"demo-{secrets.token_hex(12)}",
        "template": template,
        "to": to,
        "data": data,
        "recipient_id": f"customer-{number}",
    }
