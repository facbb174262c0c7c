from django.apps import AppConfig


class EncryptionConfig(AppConfig):
    name = "notifications.core.encryption"
    # Table names and migrations go by the label.
    label = "vault"
