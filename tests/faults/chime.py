"""A task for test schedules, whose every run shows in the sandbox."""

import httpx

from notifications.jobs.tasks import scheduled_task


@scheduled_task
def ring(sandbox_url, address):
    mail = {"From": "clock@example.org", "To": address, "Subject": "Ran", "TextBody": "Ran"}
    httpx.post(
        f"{sandbox_url}/email", json=mail, headers={"X-Postmark-Server-Token": "any"}, trust_env=False
    ).raise_for_status()
