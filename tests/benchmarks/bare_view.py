"""The yardstick for webhooks: Django with no middleware, and one view that inserts one row."""

import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import models
from django.http import HttpResponse
from django.urls import path

from noticeledger.database.private import NAME

database = {"NAME": NAME, "USER": NAME, "HOST": os.environ["SOCKET_FOLDER"], "CONN_MAX_AGE": None}
settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **database}},
)
application = get_wsgi_application()


class Row(models.Model):
    body = models.BinaryField()

    class Meta:
        app_label = "bare"


def hook(request):
    Row.objects.create(body=request.body)
    return HttpResponse()


urlpatterns = [path("hooks/mail/", hook)]
