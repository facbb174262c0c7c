"""The client for all outbound HTTP: httpx, over aiohttp's connections.

It sends each request once, follows no redirect, keeps no cookie, and honours HTTPS_PROXY, HTTP_PROXY and
NO_PROXY. `httpx.ConnectError` means that nothing was sent. After any other `httpx.TransportError` the request
may have arrived. An error's text is a fixed sentence, with no address or secret in it.

httpx's own transport slows down with hundreds of requests in flight, and httpx-aiohttp raises `ConnectError`
for a connection that broke after the request was written. Hence the transport here.
"""

import asyncio
import logging
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from ipaddress import ip_address
from ssl import SSLContext
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from yarl import URL

# At INFO, httpx logs every URL, and a provider's search URL holds a phone number.
logging.getLogger("httpx").setLevel(logging.WARNING)

JSON = "application/json"
HEADERS = {"Accept-Encoding": "identity", "User-Agent": "noticeledger"}
MAX_REPLY_BYTES = 8 * 1024 * 1024
# Writing to a connection that the server has just closed makes an unknown, so we close ours first.
IDLE_SECONDS = 2
# Connecting gives up before the request's time is over, so that it counts as "never sent" and not as unknown.
CONNECT_SHARE_OF_TIMEOUT = 0.8

# Takes an IP address, and says why it may not be connected to. Empty if it may.
AddressGuard = Callable[[str], str]

_STATUS_ONLY_BYTES = 64 * 1024
# httpx would work these out for every reply, for a log line that is switched off.
_STATUS_LINE = {"http_version": b"HTTP/1.1", "reason_phrase": b""}
# As long as aiohttp keeps the addresses for a direct connection.
_ADDRESS_KEPT_SECONDS = 10
_NETWORK_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError)
_NO_ANSWER = "It closed the connection, or answered with something else than HTTP."
_NO_SUCH_NAME = "Its name could not be looked up."


def new_client(
    timeout: float,
    *,
    headers: Mapping[str, str] | None = None,
    auth: httpx.Auth | None = None,
    guard: AddressGuard | None = None,
    status_only: bool = False,
    late_replies: bool = False,
) -> httpx.AsyncClient:
    """A client for one event loop. It streams no body. `timeout` is the most seconds for a whole request.

    With a `guard`, it connects only to addresses that the guard has passed, with or without a proxy.
    With `status_only`, a reply's body is thrown away, and one that is long, slow or cut short is no error.
    With `late_replies`, only connecting is timed, and the caller must end the wait for a reply.
    """
    times = aiohttp.ClientTimeout(
        total=None if late_replies else timeout, connect=timeout * CONNECT_SHARE_OF_TIMEOUT
    )
    transport = _Transport(times, guard, status_only)
    return _Client(transport=transport, headers={**HEADERS, **(headers or {})}, auth=auth)


@cache
def tls_context() -> SSLContext:
    return httpx.create_ssl_context()


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """Ignore them. A jar whose policy refuses them would still parse every reply's headers."""


class _Client(httpx.AsyncClient):
    cookies = _NoCookies()  # type: ignore[override]

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        response = await super().send(request, **options)
        # httpx's stream points back at the response. That cycle would keep the request's attachments in
        # memory until the garbage collector ran, which may be a thousand requests later.
        response.stream = httpx.ByteStream(response.content)
        return response


class _Response(httpx.Response):
    """A reply that has been read whole."""

    def __init__(self, reply: aiohttp.ClientResponse, body: bytes) -> None:
        stream = httpx.ByteStream(body)
        super().__init__(reply.status, headers=reply.raw_headers, stream=stream, extensions=_STATUS_LINE)
        self._body = body
        self.read()

    def iter_bytes(self, chunk_size: int | None = None) -> Iterator[bytes]:
        """The body as it came. Unpacked, it could pass the limit on its size."""
        yield self._body

    @property
    def has_redirect_location(self) -> bool:
        """Never, so that httpx neither parses nor follows one."""
        return False


class _AddressRefused(OSError):
    """An `OSError`, so that the connector goes on to the name's next address."""


class _Resolver(AbstractResolver):
    """Looks names up on a thread of its own, so that a slow name holds up no other client."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        look_up = partial(socket.getaddrinfo, host, port, family, socket.SOCK_STREAM)
        found = await asyncio.get_running_loop().run_in_executor(self._thread, look_up)
        return [
            ResolveResult(hostname=host, host=str(address[0]), port=port, family=kind, proto=proto, flags=0)
            for kind, _, proto, _, address in found
        ]

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


class _Connector(aiohttp.TCPConnector):
    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        """Covers the name lookup, a proxy's tunnel and the TLS handshake. No other step raises `ConnectError`."""
        try:
            return await super().connect(*arguments, **options)
        except _NETWORK_ERRORS as error:
            raise httpx.ConnectError(_describe_connect_error(error)) from None


def _describe_connect_error(error: Exception) -> str:
    match error:
        case aiohttp.ClientHttpProxyError():
            return f"The proxy refused to connect to it, with status {error.status}."
        case aiohttp.ClientProxyConnectionError():
            return "The proxy could not be reached."
        case aiohttp.ClientConnectorCertificateError():
            return "Its certificate is not trusted, has expired or is for another name."
        case aiohttp.ClientSSLError():
            return "No TLS connection could be agreed with it."
        case aiohttp.ClientConnectorDNSError():
            return _NO_SUCH_NAME
        case aiohttp.ClientConnectorError(os_error=_AddressRefused() as refusal):
            return str(refusal)
    return "It could not be reached."


async def _send_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp repeats a request other than a POST whose connection broke, but only if it sees its own error."""
    try:
        return await send(request)
    except aiohttp.ClientConnectionError:
        raise httpx.ReadError(_NO_ANSWER) from None


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, times: aiohttp.ClientTimeout, guard: AddressGuard | None, status_only: bool) -> None:
        self._times, self._guard, self._status_only = times, guard, status_only
        self._proxies = getproxies()
        # Each call of `proxy_bypass` reads the whole environment.
        self._is_exempt = cache(proxy_bypass)
        self._resolver = _Resolver()
        # By proxy. None is for direct connections.
        self._sessions: dict[str | None, aiohttp.ClientSession] = {}
        # By host: the address that the guard passed, and when to look it up again.
        self._checked: dict[str, tuple[str, float]] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        # Credentials in the URL are left out: httpx has made a header of them.
        given = request.url
        url = URL(f"{given.scheme}://{(given.netloc + given.raw_path).decode()}", encoded=True)
        proxy, tls_name = self._proxy_for(url), None
        if proxy and self._guard:
            # The proxy is given the checked address, since its own lookup of the name might find another.
            checked = url.with_host(await self._checked_address(url.raw_host or "", self._guard))
            if _stays_on_this_machine(checked):
                proxy = None
            else:
                url, tls_name = checked, url.raw_host if url.scheme == "https" else None
        try:
            async with self._session(proxy).request(
                request.method,
                url,
                headers={name.decode(): value.decode() for name, value in request.headers.raw},
                data=request.read() or None,
                allow_redirects=False,
                server_hostname=tls_name,
                middlewares=() if request.method == "POST" else (_send_once,),
            ) as reply:
                body = await (_discard_body(reply) if self._status_only else _read_body(reply))
        except TimeoutError:
            raise httpx.ReadTimeout(f"It did not answer within {self._times.total} seconds.") from None
        except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, OSError):
            raise httpx.ReadError(_NO_ANSWER) from None
        except _NETWORK_ERRORS:
            raise httpx.RemoteProtocolError(_NO_ANSWER) from None
        return _Response(reply, body)

    async def aclose(self) -> None:
        for session in self._sessions.values():
            await session.close()
        await self._resolver.close()

    def _proxy_for(self, url: URL) -> str | None:
        proxy = self._proxies.get(url.scheme)
        if not proxy or _stays_on_this_machine(url) or self._is_exempt(f"{url.raw_host}:{url.port}"):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    async def _checked_address(self, host: str, guard: AddressGuard) -> str:
        if (kept := self._checked.get(host)) and time.monotonic() < kept[1]:
            return kept[0]
        try:
            async with asyncio.timeout(self._times.connect):
                found = await self._resolver.resolve(host)
        except (OSError, ValueError):
            raise httpx.ConnectError(_NO_SUCH_NAME) from None
        # IPv4 first, since the proxy may have no route for IPv6.
        addresses = [each["host"] for each in sorted(found, key=lambda each: each["family"])]
        if passed := next((address for address in addresses if not guard(address)), None):
            self._checked[host] = passed, time.monotonic() + _ADDRESS_KEPT_SECONDS
            return passed
        raise httpx.ConnectError(guard(addresses[0]))

    def _session(self, proxy: str | None) -> aiohttp.ClientSession:
        if proxy not in self._sessions:
            proxy_url = _parse_proxy(proxy) if proxy else None
            try:
                tls = tls_context()
            except OSError:
                raise httpx.ConnectError("The file that SSL_CERT_FILE names cannot be read.") from None
            connector = _Connector(
                # The caller limits what is in flight. A queue here would eat into the request's time.
                limit=0,
                keepalive_timeout=IDLE_SECONDS,
                ssl=tls,
                resolver=self._resolver,
                socket_factory=partial(_guarded_socket, self._guard) if self._guard and not proxy else None,
            )
            self._sessions[proxy] = aiohttp.ClientSession(
                connector=connector,
                proxy=proxy_url,
                timeout=self._times,
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
            )
        return self._sessions[proxy]


def _stays_on_this_machine(url: URL) -> bool:
    """Plain http is trusted with secrets on loopback, so it is never handed to a proxy."""
    return url.scheme == "http" and is_loopback(url.raw_host or "")


def _parse_proxy(text: str) -> URL:
    with suppress(ValueError):
        if (proxy := URL(text)).scheme in ("http", "https") and proxy.host:
            return proxy
    raise httpx.ConnectError("HTTPS_PROXY and HTTP_PROXY must be addresses such as http://proxy:3128.")


def _guarded_socket(guard: AddressGuard, address_info: aiohttp.AddrInfoType) -> socket.socket:
    """Every direct connection begins here, with the very address that it will be made to."""
    family, kind, protocol, _, (address, *_) = address_info
    if refusal := guard(address):
        raise _AddressRefused(refusal)
    return socket.socket(family, kind, protocol)


async def _read_body(reply: aiohttp.ClientResponse) -> bytes:
    chunks, size = [], 0
    while chunk := await reply.content.readany():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise httpx.RemoteProtocolError("Its reply is too long.")
        chunks.append(chunk)
    return b"".join(chunks)


async def _discard_body(reply: aiohttp.ClientResponse) -> bytes:
    """Read to the end, if that is near, so that the connection can be used again."""
    with suppress(*_NETWORK_ERRORS):
        while reply.content.total_bytes <= _STATUS_ONLY_BYTES and await reply.content.readany():
            pass
    return b""
