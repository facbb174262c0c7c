"""The page and the JSON that show what the sandbox really received."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any
from urllib.parse import quote

from aiohttp import web

from notifications.sandbox.faults import DESCRIPTIONS, NUMBERS
from notifications.sandbox.protocol import answer, iso
from notifications.sandbox.store import File, Received, Store

PAGE_ROWS, JSON_ROWS = 100, 1000
FIELDS = ("id", "protocol", "to", "sender", "subject", "text", "html", "reference", "headers")
COLUMNS = (
    "Received (UTC)",
    "Provider",
    "Recipient",
    "Message",
    "Outcome",
    "Reference",
    "Copies with this reference",
    "All to this recipient",
)
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:"
STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { margin: 2rem auto; padding: 0 1rem; max-width: 80rem }
section { margin: 2rem 0 }
p, td { overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
caption { text-align: left; font-size: 1.25rem; font-weight: 600; padding-bottom: .5rem }
th, td { text-align: left; vertical-align: top; padding: .5rem .75rem; border-bottom: 1px solid #8886 }
th:is(:nth-child(3), :nth-child(4), :nth-child(6)):not(:last-child) { width: 16% }
img { max-width: 100%; max-height: 3rem }
pre { white-space: pre-wrap; font: inherit }
input, button { font: inherit; padding: .25rem .5rem }
@media (max-width: 60rem) {
  table, caption, tbody, tr, td { display: block }
  thead { display: none }
  tr { padding: .5rem 0; border-bottom: 1px solid #8886 }
  td { padding: 0; border: 0 }
  td::before { content: attr(data-column) ": "; font-weight: 600 }
}
"""


def _chosen(store: Store, request: web.Request, rows: int) -> list[Received]:
    limit = request.query.get("limit", "")
    rows = int(limit) if limit.isdecimal() and len(limit) < 10 else rows
    wanted = request.query.get("to", "").strip()
    return store.find(wanted)[::-1][:rows] if wanted else store.newest(rows)


def _files(message: Received) -> list[tuple[str, File]]:
    return [(f"/attachments/{message.number}/{n}", file) for n, file in enumerate(message.files)]


def attachment(store: Store, request: web.Request) -> web.Response:
    message = store.by_number.get(int(request.match_info["number"]))
    file = dict(_files(message)).get(request.path) if message else None
    if not (file and file.content):
        raise web.HTTPNotFound(text="The sandbox does not hold this file. It keeps only the newest.")
    disposition = f"attachment; filename*=utf-8''{quote(file.name, safe='')}"
    headers = {"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff"}
    kind = file.type if file.content_id and file.type in IMAGE_TYPES else None
    return web.Response(body=file.content, headers=headers, content_type=kind)


def html_part(store: Store, request: web.Request) -> web.Response:
    """As a mail program shows it, but it runs no script and fetches nothing from elsewhere."""
    message = store.by_number.get(int(request.match_info["number"]))
    if not (message and message.html):
        raise web.HTTPNotFound(text="The sandbox does not hold this HTML part. It keeps only the newest.")
    html = message.html
    for url, file in _files(message):
        html = html.replace(f"cid:{file.content_id}", url) if file.content_id else html
    return _html(html, f"sandbox; {POLICY}; base-uri 'none'")


def _html(document: str, policy: str) -> web.Response:
    headers = {"Content-Security-Policy": policy}
    return web.Response(
        body=document.encode(errors="replace"), content_type="text/html", charset="utf-8", headers=headers
    )


def _describe(store: Store, message: Received) -> dict[str, Any]:
    files = [
        (
            file.content_id,
            {"name": file.name, "type": file.type, "size": file.size, "sha256": file.sha256, "url": url},
        )
        for url, file in _files(message)
    ]
    return {name: message[name] for name in FIELDS} | {
        "attachments": [file for content_id, file in files if not content_id],
        "images": [file | {"content_id": content_id} for content_id, file in files if content_id],
        "received_at": iso(message.created),
        "outcome": message.latest().name,
        "copies_with_reference": store.copies(message.reference),
        "copies_to_recipient": store.copies(message.to),
    }


def messages_json(store: Store, request: web.Request) -> web.Response:
    messages = [_describe(store, message) for message in _chosen(store, request, JSON_ROWS)]
    return answer({"total": store.total, "requests": store.requests, "messages": messages})


def _table(caption: str, columns: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f'<th scope="col">{column}</th>' for column in columns)
    cell = '<td data-column="{}">{}</td>'.format
    body = "".join(f"<tr>{''.join(map(cell, columns, row))}</tr>" for row in rows)
    return (
        f"<section><table><caption>{caption}</caption>"
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></section>"
    )


def _row(store: Store, message: Received) -> list[str]:
    summary = escape(message.subject or message.text[:60] or "No text")
    files = "".join(
        f'<div><img src="{url}" alt="Inline image {escape(file.name)}" loading="lazy"></div>'
        if file.content_id
        else f'<div><a href="{url}">{escape(file.name)}</a>, {file.size:,} bytes</div>'
        for url, file in _files(message)
    )
    if message.html:
        files += f'<div><a href="/html/{message.number}">HTML part</a></div>'
    return [
        iso(message.created)[:19].replace("T", " "),
        message.protocol,
        escape(message.to),
        f"<details><summary>{summary}</summary><pre>{escape(message.text)}</pre></details>{files}",
        message.latest().name,
        f"<code>{escape(message.reference)}</code>" if message.reference else "None sent",
        str(store.copies(message.reference) or "Not known"),
        str(store.copies(message.to)),
    ]


def _repeats(store: Store) -> str:
    """A resend has a new reference, so a duplicate is known by its recipient and text."""
    sent = (message for message in store.by_number.values() if message.text and not message.inbound)
    seen = Counter((message.to.lower(), message.subject, message.text) for message in sent)
    twice = list(dict.fromkeys(to for (to, _, _), copies in seen.items() if copies > 1))
    if not twice:
        return "No recipient has had the same text twice."
    links = ", ".join(f'<a href="/?to={quote(to, errors="replace")}">{escape(to)}</a>' for to in twice[:20])
    return f"Recipients who have had the same text more than once: <strong>{len(twice):,}</strong>. {links}"


def page(store: Store, request: web.Request) -> web.Response:
    wanted = request.query.get("to", "")
    rows = [_row(store, message) for message in _chosen(store, request, PAGE_ROWS)]
    nothing = "<p>No message matches.</p>" if wanted else "<p>Nothing has arrived yet.</p>"
    faults = (
        (f"<code>{name}@example.com</code>", f"<code>{NUMBERS[name]}</code>", escape(description))
        for name, description in DESCRIPTIONS.items()
    )
    document = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Provider sandbox - Notice Ledger</title><style>{STYLE}</style>
<main><h1>Provider sandbox</h1>
<p>What the stand-in providers really took, whatever they replied. Nothing here reaches anyone.
Taken so far: <strong>{store.total:,}</strong>. <a href="/messages.json">The same as JSON</a>.</p>
<p>{_repeats(store)}</p>
<form><label for="to">Recipient or reference</label> <input id="to" name="to" value="{escape(wanted)}">
<button>Filter</button></form>
{_table("Newest messages", COLUMNS, rows) if rows else nothing}
{_table("Recipients that cause a fault", ("Email", "Number", "What the sandbox does"), faults)}
</main></html>"""
    return _html(document, POLICY)
