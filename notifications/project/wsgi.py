"""The WSGI application."""

import gc
import io
import os
from collections.abc import Callable, Iterable
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from notifications.foundation import collector

_LARGE_BODY_BYTES = 1_000_000

os.environ["DJANGO_SETTINGS_MODULE"] = "notifications.project.settings"
collector.ease()
_django = get_wsgi_application()
# Import every view now, rather than during the first request.
get_resolver().reverse_dict  # noqa: B018
collector.ease()


def application(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
    if "HTTP_TRANSFER_ENCODING" in environ and not environ.get("CONTENT_LENGTH"):
        # Django would read a chunked body as empty. One byte past the limit is enough for it to refuse.
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        environ.update({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))})
    if int(environ.get("CONTENT_LENGTH") or 0) >= _LARGE_BODY_BYTES:
        # A request's lazy user and a refusal's traceback hold it in cycles, so large ones would pile up.
        gc.collect()
    return _django(environ, start_response)
