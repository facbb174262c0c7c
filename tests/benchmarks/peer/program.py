"""A whole Django project around django-post-office. It reads one job as JSON and prints its timings."""

import json
import logging
import sys
import time
from datetime import timedelta
from itertools import islice

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection


def set_up(job):
    settings.configure(
        INSTALLED_APPS=["post_office", "anymail"],
        DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **job["database"]}},
        TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
        DEFAULT_FROM_EMAIL="Example Market <notices@example.com>",
        ANYMAIL={"POSTMARK_SERVER_TOKEN": "peer", "POSTMARK_API_URL": job["provider_url"]},
        POST_OFFICE={
            "BACKENDS": {"default": "anymail.backends.postmark.EmailBackend"},
            "THREADS_PER_PROCESS": job["threads"],
            "BATCH_SIZE": job["batch"],
            "MAX_RETRIES": job["retries"],
            "RETRY_INTERVAL": timedelta(0),
            # Its fastest: no log row for a mail.
            "LOG_LEVEL": 0,
        },
    )
    django.setup()
    logging.disable()
    call_command("migrate", verbosity=0)
    connection.cursor().execute("TRUNCATE post_office_email, post_office_emailtemplate CASCADE")


def main():
    job = json.load(sys.stdin)
    set_up(job)
    from post_office import mail
    from post_office.models import EmailTemplate

    wording = job["wording"]
    template = EmailTemplate.objects.create(
        name="notice", subject=wording["subject"], content=wording["text"], html_content=wording["html"]
    )
    wanted = ({"recipients": [m["to"]], "template": template, "context": m["data"]} for m in job["mails"])
    began = time.monotonic()
    while some := list(islice(wanted, 1000)):
        mail.send_many(some)
    queued = time.monotonic()
    # What its send_queued_mail command does, without the lock file.
    while mail.get_queued().exists():
        mail.send_queued(job["processes"])
        connection.close()
    json.dump({"queue": queued - began, "send": time.monotonic() - queued}, sys.stdout)


if __name__ == "__main__":
    main()
