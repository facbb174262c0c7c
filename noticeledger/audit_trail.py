"""Backups on the audit trail."""

from notifications.core.audit.registry import KINDS, ObjectKind, register_sentences

register_sentences({"backup.made": "made {object}"})
KINDS.register("backup", ObjectKind("a backup"))
