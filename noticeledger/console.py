"""The banner for machines that are set up differently."""

from noticeledger.processes import machines
from notifications.core import banners

banners.register(machines.warnings)
