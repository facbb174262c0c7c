from collections.abc import Iterator

from django.http import StreamingHttpResponse

_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson", "zip": "application/zip"}


def download(pieces: Iterator[bytes], name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(pieces, content_type=_TYPES[name.rpartition(".")[2]], headers=headers)
