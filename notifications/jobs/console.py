"""The banner for background work that keeps failing."""

from notifications.core import banners
from notifications.jobs import failures

banners.register(failures.warnings)
