"""What an API key may be allowed to do."""

from django.db import models


class KeyScope(models.TextChoices):
    SEND_NOTICES = "notices:send", "Post and cancel notices"
    READ_NOTICES = "notices:read", "Look up notices, timelines and cases, without addresses or content"
    READ_EVIDENCE = "evidence:read", "Download evidence packs, which hold addresses and content"
    READ_SUPPRESSIONS = "suppressions:read", "List and search suppressions, with their addresses"
    WRITE_SUPPRESSIONS = "suppressions:write", "Add and lift suppressions"
    READ_TEMPLATES = "templates:read", "Read and preview templates"
    READ_SENDING = "sending:read", "See providers and pauses"
    PAUSE_SENDING = "sending:pause", "Pause providers and templates, and end its own pauses"
    CONTROL_MAILINGS = "mailings:control", "Pause and cancel mailings, and end its own pauses"
    READ_EVENTS = "events:read", "Read the feed of events, which holds no personal data"
    READ_METRICS = "metrics:read", "Scrape the metrics"
