from django.apps import AppConfig


class StatsConfig(AppConfig):
    name = "notifications.ledger.stats"
    # Table names and migrations go by the label.
    label = "tallies"
