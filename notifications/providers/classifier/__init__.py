"""Why a message failed, read from an SMTP reply, a bounce's text or a provider's diagnostic."""

from notifications.providers.classifier.codes import status_code
from notifications.providers.classifier.verdict import Verdict, classify, diagnose, failed_before_recipient

__all__ = ["Verdict", "classify", "diagnose", "failed_before_recipient", "status_code"]
