"""Checks that Amazon SNS signed a request for our topic, and confirms the subscription."""

import asyncio
import base64
import re
from typing import Any

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from notifications.providers.base import Unverifiable
from notifications.providers.client import ApiClient, HttpReply
from notifications.providers.payloads import dig, text

SIGNED_FIELDS = ("Message", "MessageId", "Subject", "SubscribeURL", "Timestamp", "Token", "TopicArn", "Type")
DIGESTS = {"1": hashes.SHA1(), "2": hashes.SHA256()}
MAX_CERTIFICATES = 16


class Topic:
    def __init__(self, arn: str, origin: str, timeout: float) -> None:
        self.arn = arn
        # The only host that we fetch from, whatever a request names.
        self.origin = origin
        self.timeout = timeout
        self._keys: dict[str, rsa.RSAPublicKey] = {}

    async def signed(self, envelope: Any) -> bool:
        digest = DIGESTS.get(text(envelope, "SignatureVersion"))
        certificate = re.fullmatch(
            rf"{re.escape(self.origin)}(/[A-Za-z0-9-]{{1,100}}\.pem)", text(envelope, "SigningCertURL")
        )
        # Any AWS customer's topic is validly signed.
        if text(envelope, "TopicArn") != self.arn or not digest or not certificate:
            return False
        fields = (
            f"{name}\n{text(envelope, name)}\n" for name in SIGNED_FIELDS if dig(envelope, name) is not None
        )
        signature = base64.b64decode(text(envelope, "Signature"))
        try:
            (await self._key(certificate[1])).verify(
                signature, "".join(fields).encode(), padding.PKCS1v15(), digest
            )
        except InvalidSignature:
            return False
        if text(envelope, "Type") == "SubscriptionConfirmation":
            await self._get(
                "/", {"Action": "ConfirmSubscription", "TopicArn": self.arn, "Token": text(envelope, "Token")}
            )
        return True

    async def _key(self, path: str) -> rsa.RSAPublicKey:
        if key := self._keys.get(path):
            return key
        fetched = x509.load_pem_x509_certificate((await self._get(path)).body).public_key()
        if not isinstance(fetched, rsa.RSAPublicKey):
            raise ValueError("not an RSA certificate")
        if len(self._keys) >= MAX_CERTIFICATES:
            self._keys.clear()
        self._keys[path] = fetched
        return fetched

    async def _get(self, path: str, query: dict[str, str] | None = None) -> HttpReply:
        # A connection of its own, since each webhook may be handled on another loop.
        endpoint = ApiClient(self.origin, self.timeout)
        try:
            reply = await asyncio.wait_for(endpoint.get(path, query), self.timeout)
        except TimeoutError:
            reply = HttpReply()
        finally:
            await endpoint.close()
        if not 0 < reply.status < 500 or reply.status == 429:
            raise Unverifiable("Amazon SNS did not answer.")
        return reply
