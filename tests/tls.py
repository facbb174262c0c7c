"""Servers on loopback with a certificate of their own."""

import email
import email.policy
import ssl
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.instance import free_port


def self_signed(pem, address="127.0.0.1"):
    """Writes a certificate for this address or name and its key to `pem`, and returns a server's context for it."""
    key, name = ed25519.Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=receiver")
    now, day = datetime.now(UTC), timedelta(days=1)
    subject = x509.DNSName(address) if address[-1].isalpha() else x509.IPAddress(ip_address(address))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([subject]), critical=False)
        .sign(key, None)
    )
    pem.write_bytes(
        certificate.public_bytes(Encoding.PEM)
        + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    return context


def speak_only_tls(server, context):
    """For a running `socketserver` server."""
    plain = server.get_request
    server.get_request = lambda: (context.wrap_socket(plain()[0], server_side=True), ("127.0.0.1", 0))


def trust(pem, module, monkeypatch):
    """By the variable that an operator would set, in a module that has not yet kept a context."""
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    monkeypatch.setattr(module, "tls_context", module.tls_context.__wrapped__)


class Relay:
    PASSWORD = "the right password"

    def __init__(self, pem):
        self.pem, self.port, self.mails = pem, free_port(), []

    def table(self, **changes):
        keys = {"kind": "smtp", "host": "127.0.0.1", "port": self.port, "username": "me"}
        keys |= {"password": self.PASSWORD} | changes
        return "[mail]\n" + "".join(f"{key} = {value!r}\n" for key, value in keys.items())

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def strict_relay(folder):
    """An SMTP server that wants STARTTLS and a password."""
    relay = Relay(folder / "relay.pem")
    controller = Controller(
        relay,
        hostname="127.0.0.1",
        port=relay.port,
        server_hostname="localhost",
        tls_context=self_signed(relay.pem),
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *given: AuthResult(
            success=given[-1].password.decode() == relay.PASSWORD, handled=False
        ),
    )
    controller.start()
    try:
        yield relay
    finally:
        controller.stop()
