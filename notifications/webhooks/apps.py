from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "notifications.webhooks"
    # Table names and migrations go by the label.
    label = "events"
