"""One connection to a relay. Commands go one at a time, because only a fault after the final dot is unknown."""

import asyncio
import re
import socket
from functools import cache
from typing import cast

from aiosmtplib import SMTP, SMTPResponse, SMTPResponseException

from notifications.core.http import tls_context
from notifications.providers.adapters.smtp_settings import SmtpSettings
from notifications.providers.setting_types import is_public, reveal

_UPLOAD_TICK_SECONDS = 0.01
_DOMAIN = re.compile(r"(?:[A-Za-z0-9-]+\.)+[A-Za-z][A-Za-z0-9-]*")


@cache
def _machine_name() -> str:
    return socket.getfqdn()


class Session:
    """`phase` is how far the present mail has got."""

    def __init__(self, settings: SmtpSettings, public_host: str) -> None:
        self._settings, self._public_host = settings, public_host
        self.phase = "connect"
        self.idle_timer: asyncio.TimerHandle | None = None
        self.smtp = SMTP(
            hostname=settings.host,
            port=settings.relay_port,
            # `open` chooses the name, since it may depend on the connection.
            local_hostname="localhost",
            use_tls=settings.tls == "tls",
            start_tls=False,
            tls_context=tls_context(),
            timeout=None,
        )

    async def open(self) -> None:
        if self.smtp.is_connected:
            return
        own = self._settings
        await self.smtp.connect()
        self.smtp.local_hostname = own.ehlo_name or await self._own_name()
        await self._greet()
        if own.tls == "starttls":
            await self.smtp.starttls()
            await self._greet()
        if own.username:
            await self.smtp.login(own.username, reveal(own.password))

    async def _greet(self) -> None:
        try:
            await self.smtp.ehlo()
        except SMTPResponseException:
            self.phase = "ehlo"
            raise

    async def _own_name(self) -> str:
        """A full domain name or else our address, as RFC 5321 asks. Relays refuse a name such as `localhost`."""
        host = self.smtp.get_transport_info("sockname")[0].partition("%")[0]
        names = (
            self._public_host,
            await asyncio.to_thread(_machine_name),
            self._settings.dkim_domain or "",
            self._settings.return_path.partition("@")[2],
        )
        literal = f"[IPv6:{host}]" if ":" in host else f"[{host}]"
        return next((name for name in names if _DOMAIN.fullmatch(name) and is_public(name)), literal)

    def takes_less_than(self, size: int) -> bool:
        """By the SIZE extension, in which no number or 0 means no limit."""
        limit = self.smtp.esmtp_extensions.get("size", "").strip()
        return limit.isdecimal() and 0 < int(limit) < size

    async def address(self, sender: str, recipient: str, reference: str) -> None:
        reports = self.smtp.supports_extension("dsn")
        self.phase = "mail"
        await self.smtp.mail(sender, options=[f"ENVID={reference}", "RET=HDRS"] if reports else None)
        self.phase = "rcpt"
        await self.smtp.rcpt(recipient, options=["NOTIFY=FAILURE,DELAY"] if reports else None)

    async def offer(self, content: bytes) -> None:
        """Everything but the final dot. Until that, the relay has taken nothing."""
        self.phase = "data"
        await self._expect(b"DATA", 354)
        assert self.smtp.protocol
        self.smtp.protocol.write(re.sub(rb"(?m)^\.", b"..", content))
        # The dot waits for a large mail to leave, so that a break on the way is certain and not unknown.
        while self._unsent_bytes():  # noqa: ASYNC110 (aiosmtplib has no public way to drain)
            await asyncio.sleep(_UPLOAD_TICK_SECONDS)
        if not self.smtp.is_connected:
            raise ConnectionResetError

    def _unsent_bytes(self) -> int:
        transport = cast(asyncio.Transport | None, self.smtp.transport)
        return transport.get_write_buffer_size() if transport else 0

    async def finish(self) -> SMTPResponse:
        self.phase = "dot"
        return await self._expect(b".", 250)

    async def _expect(self, command: bytes, code: int) -> SMTPResponse:
        response = await self.smtp.execute_command(command)
        if response.code != code:
            raise SMTPResponseException(response.code, response.message)
        return response
