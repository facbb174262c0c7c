"""The WSGI application. `web/rsgi.py` stands between it and the web server."""

import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from notifications.core import garbage_collection

os.environ["DJANGO_SETTINGS_MODULE"] = "noticeledger.settings"
garbage_collection.tune()
application = get_wsgi_application()
# Import every view now, rather than during the first request.
get_resolver().reverse_dict  # noqa: B018
garbage_collection.tune()
