"""Extends the timeout of large requests, so that a slow upload does not end as an unknown outcome."""

from collections.abc import Sequence

from more_itertools import chunked

from notifications.providers.base import MAX_UPLOAD_SECONDS, Message

# One megabit a second.
SLOW_LINE_BYTES_A_SECOND = 125_000


def allow_time(messages: Sequence[Message], batch_size: int = 1, files_in_flight: int = 0) -> None:
    """Set `upload_seconds` on messages that start together, in requests of `batch_size`.

    They share the line with each other, and with the bytes of the attachments that are already leaving.
    """
    requests = list(chunked(messages, batch_size))
    sizes = [sum(map(_size, request)) for request in requests]
    seconds = min((_as_base64(files_in_flight) + sum(sizes)) // SLOW_LINE_BYTES_A_SECOND, MAX_UPLOAD_SECONDS)
    for request, size in zip(requests, sizes, strict=True):
        # A small request gets through between the large ones, and its silence should be noticed as soon as ever.
        if size >= SLOW_LINE_BYTES_A_SECOND or any(message.attachments for message in request):
            for message in request:
                message.upload_seconds = seconds


def _size(message: Message) -> int:
    files = sum(len(file.content) for file in message.attachments)
    files += sum(len(image.content) for image in message.images)
    return len(message.text) + len(message.html) + _as_base64(files)


def _as_base64(size: int) -> int:
    return size * 4 // 3
