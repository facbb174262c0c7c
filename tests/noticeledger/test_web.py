"""The limits of the web front, each alone. `faults/test_slow_clients.py` runs it for real."""

import ast
import asyncio
import inspect
import io
import re
import tempfile
import textwrap
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import StreamingHttpResponse
from django.urls import URLResolver, get_resolver

from noticeledger.api.root import ROUTERS
from noticeledger.web import downloads, temp_files, uploads
from noticeledger.web.errors import RequestRefused


def views(patterns):
    """Each URL's name, with its view."""
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from views(pattern.url_patterns)
        else:
            yield pattern.name, pattern.callback


def answers_with_a_file(view):
    view = getattr(view, "view_class", None) or inspect.unwrap(view)
    if not (inspect.isfunction(view) or inspect.isclass(view)):
        return False
    source = textwrap.dedent(inspect.getsource(view))
    calls = [ast.unparse(node.func) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    return any(
        re.fullmatch(r"(downloads\.)?(download|attachment)|(StreamingHttp|File)Response", c) for c in calls
    )


def test_the_list_of_downloads_names_every_view_that_answers_with_a_file(settings):
    found = dict(views(get_resolver().url_patterns))
    for router in ROUTERS:
        for path in router.path_operations.values():
            found |= {each.view_func.__name__: each.view_func for each in path.operations}
    assert {name for name, view in found.items() if answers_with_a_file(view)} == settings.DOWNLOADS


async def for_ever(*_):
    await asyncio.Event().wait()


def test_a_reader_that_has_stalled_is_cut_off(monkeypatch):
    monkeypatch.setattr(downloads, "PATIENCE_SECONDS", 0.01)
    aborted, response = [], StreamingHttpResponse([b"piece"])
    writer = SimpleNamespace(write_bytes=for_ever, abort=lambda: aborted.append(True))
    with pytest.raises(TimeoutError):
        asyncio.run(downloads.send(response, writer))
    assert (aborted, response.closed) == ([True], True)


async def megabytes():
    return bytes(1 << 20), False


@pytest.mark.parametrize(
    ("length", "read", "status"), [(10, for_ever, 408), (5 << 20, for_ever, 408), (5 << 20, megabytes, 503)]
)
def test_an_upload_that_stalls_or_finds_no_room_is_refused(monkeypatch, length, read, status):
    monkeypatch.setattr(uploads, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(uploads, "MOST_BYTES_HELD", 3 << 20)
    environ = {"CONTENT_LENGTH": str(length), "SERVER_PROTOCOL": "HTTP/1.1", "PATH_INFO": "/api/v1/notices"}
    environ["wsgi.input"] = io.BytesIO()
    protocol = SimpleNamespace(read=read, reader=lambda: SimpleNamespace(read=read))
    with pytest.raises(RequestRefused) as refusal:
        asyncio.run(uploads.receive(environ, protocol))
    uploads.discard(environ)
    assert refusal.value.status == status


def test_a_large_upload_is_read_back_from_any_position_and_is_on_no_disk_in_clear(rf, monkeypatch, tmp_path):
    content = b"".join(b"reader-%d@example.com\n" % number for number in range(150_000))
    with tempfile.TemporaryFile(dir=tmp_path) as disk:
        monkeypatch.setattr(temp_files, "SpooledTemporaryFile", lambda _: disk)
        with rf.post("/", {"file": SimpleUploadedFile("list.csv", content)}).FILES["file"] as file:
            assert (file.name, file.size, file.read()) == ("list.csv", len(content), content)
            file.seek(-1_000_003, io.SEEK_END)
            assert (file.read(70_001), file.tell()) == (content[-1_000_003:-930_002], len(content) - 930_002)
            disk.seek(0)
            stored = disk.read()
    assert len(stored) == len(content) and b"example.com" not in stored
