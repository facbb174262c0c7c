"""The keys that sign the sandbox's webhooks. They are made on first use and last as long as the process."""

import base64
from datetime import UTC, datetime, timedelta
from functools import cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


@cache
def sendgrid() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


@cache
def telnyx() -> ed25519.Ed25519PrivateKey:
    return ed25519.Ed25519PrivateKey.generate()


@cache
def sns() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(65537, 2048)


def sendgrid_public() -> str:
    """The `webhook_public_key` of a SendGrid table."""
    return encode(sendgrid().public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))


def telnyx_public() -> str:
    """The `webhook_public_key` of a Telnyx table."""
    return encode(telnyx().public_key().public_bytes_raw())


@cache
def sns_certificate() -> bytes:
    name, now = x509.Name.from_rfc4514_string("CN=sandbox"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, sns().public_key(), 1, now, now + timedelta(days=365))
    return builder.sign(sns(), hashes.SHA256()).public_bytes(Encoding.PEM)
