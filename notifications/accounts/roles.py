"""What each role may do."""

from django.db import models

from notifications.core.permissions import Permission


class Role(models.TextChoices):
    AUTHOR = "author"
    APPROVER = "approver"
    OPERATOR = "operator"
    SUPPORT = "support"
    AUDITOR = "auditor"
    ADMIN = "admin"


DESCRIPTIONS = {
    Role.AUTHOR: "Writes wording and submits it. Prepares mailings.",
    Role.APPROVER: "Approves wording that others wrote, and releases it. Approves suppression rules and mailings.",
    Role.OPERATOR: "Settles review cases, pauses sending and lifts suppressions. May reveal addresses and content.",
    Role.SUPPORT: "Looks notices and suppressions up, with addresses and content masked, and sends copies.",
    Role.AUDITOR: "Reads everything, the audit trail included, and changes nothing.",
    Role.ADMIN: "Manages people, API keys and settings.",
}

_LOOK_UP = {
    Permission.VIEW_NOTICES,
    Permission.VIEW_SUPPRESSIONS,
    Permission.VIEW_TEMPLATES,
    Permission.VIEW_WITHDRAWALS,
    Permission.VIEW_MAILINGS,
}
_MAIL = {Permission.VIEW_MAILINGS, Permission.PREPARE_MAILINGS, Permission.STEER_MAILINGS}

PERMISSIONS: dict[str, set[Permission]] = {
    Role.AUTHOR: {*_MAIL, Permission.VIEW_TEMPLATES, Permission.WRITE_TEMPLATES, Permission.REVIEW_TEMPLATES},
    Role.APPROVER: {
        *_MAIL,
        Permission.CONFIRM_MAILINGS,
        Permission.VIEW_TEMPLATES,
        Permission.REVIEW_TEMPLATES,
        Permission.VIEW_WITHDRAWALS,
        Permission.APPROVE_TEMPLATES,
        Permission.APPROVE_SUPPRESSION_RULES,
        Permission.RELEASE_TEMPLATES,
    },
    Role.OPERATOR: {
        *_LOOK_UP,
        *_MAIL,
        Permission.REVEAL,
        Permission.VIEW_CASES,
        Permission.SETTLE_CASES,
        Permission.SEND_COPIES,
        Permission.PAUSE_SENDING,
        Permission.CHANGE_SUPPRESSIONS,
    },
    Role.SUPPORT: {*_LOOK_UP, Permission.SEND_COPIES},
    Role.AUDITOR: {*_LOOK_UP, Permission.REVEAL, Permission.VIEW_CASES, Permission.VIEW_AUDIT},
    Role.ADMIN: {
        *_LOOK_UP,
        Permission.VIEW_CASES,
        Permission.VIEW_AUDIT,
        Permission.PAUSE_SENDING,
        Permission.STEER_MAILINGS,
        Permission.ADMINISTER,
    },
}
