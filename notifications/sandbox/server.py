"""Runs the sandbox: as a process of its own, or in a thread of a test."""

import asyncio
import secrets
import signal
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

import uvloop
from aiohttp import web

from notifications.core import garbage_collection
from notifications.core.errors import SetupError
from notifications.sandbox import page
from notifications.sandbox.control import Sandbox
from notifications.sandbox.mailgun import Mailgun
from notifications.sandbox.postmark import Postmark
from notifications.sandbox.protocol import Protocol
from notifications.sandbox.resend import Resend
from notifications.sandbox.sendgrid import SendGrid
from notifications.sandbox.ses import Ses
from notifications.sandbox.smtp import Relay
from notifications.sandbox.store import Store
from notifications.sandbox.telnyx import Telnyx
from notifications.sandbox.twilio import Twilio

PROTOCOLS: tuple[type[Protocol], ...] = (Postmark, Ses, SendGrid, Mailgun, Resend, Twilio, Telnyx)
MAX_REQUEST_BYTES = 50 * 1024 * 1024


def providers_toml(base_url: str) -> str:
    """A `providers.toml` that sends email and texts to the sandbox at this address."""
    return f"""\
[mail]
kind = "postmark"
sandbox = true
base_url = "{base_url}"
token = "{secrets.token_hex(16)}"

[text]
kind = "twilio"
sandbox = true
base_url = "{base_url}"
account_sid = "AC{secrets.token_hex(16)}"
auth_token = "{secrets.token_hex(16)}"
from = "+12025550199"
"""


@asynccontextmanager
async def _serving(host: str, port: int, latency: float, smtp_port: int | None) -> AsyncIterator[Sandbox]:
    store = Store()
    store.latency = latency
    protocols = {protocol.name: protocol(store) for protocol in PROTOCOLS}

    async def show(request: web.Request) -> web.Response:
        return (page.page if request.path == "/" else page.messages_json)(store, request)

    async def download(request: web.Request) -> web.Response:
        return page.attachment(store, request)

    async def show_html(request: web.Request) -> web.Response:
        return page.html_part(store, request)

    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    app.add_routes([web.get("/", show), web.get("/messages.json", show)])
    app.router.add_get(r"/attachments/{number:\d{1,12}}/{position}", download)
    app.router.add_get(r"/html/{number:\d{1,12}}", show_html)
    for protocol in protocols.values():
        for method, path, handler in protocol.routes():
            app.router.add_route(method, path, protocol.guarded(handler))
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
    await runner.setup()
    relay = Relay(store)
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=2048).start()
            if smtp_port is not None:
                port = smtp_port
                await relay.start(host, port)
        except OSError as error:
            raise SetupError(
                f"The sandbox cannot listen on {host}:{port} ({error.strerror}). Choose another port."
            ) from None
        url = f"http://{host}:{runner.addresses[0][1]}"
        for protocol in protocols.values():
            protocol.url = url
        yield Sandbox(url, relay.port, store, protocols)
    finally:
        await relay.stop()
        await runner.cleanup()


def run(host: str, port: int, latency: float = 0.0, smtp_port: int | None = None) -> None:
    """Serve until SIGTERM or SIGINT. Every reply waits `latency` seconds. SMTP needs `smtp_port`."""

    async def serve() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with _serving(host, port, latency, smtp_port):
            await stop.wait()

    garbage_collection.tune()
    uvloop.run(serve())


@contextmanager
def running(latency: float = 0.0) -> Iterator[Sandbox]:
    """Serve on a free loopback port, in a thread."""
    loop, stack = uvloop.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, name="sandbox", daemon=True)
    thread.start()
    try:
        started = stack.enter_async_context(_serving("127.0.0.1", 0, latency, 0))
        yield asyncio.run_coroutine_threadsafe(started, loop).result()
    finally:
        asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
