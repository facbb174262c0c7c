"""Ed25519 over exact bytes. Keys, signatures and hashes are written in hex."""

from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

SEAL_FORMAT = "noticeledger-seal-1"
# The kinds of the two seals with which one signing key gives way to the next.
HANDOVER, TAKEOVER = "key_handover", "key_takeover"


def public_key(private: bytes) -> str:
    return Ed25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw().hex()


def fingerprint(public: str) -> str:
    return sha256(bytes.fromhex(public)).hexdigest()


def digest(statement: str) -> str:
    return sha256(statement.encode()).hexdigest()


def sign(private: bytes, message: bytes) -> str:
    return Ed25519PrivateKey.from_private_bytes(private).sign(message).hex()


def is_signed(public: str, message: bytes, signature: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public)).verify(bytes.fromhex(signature), message)
    except (InvalidSignature, ValueError, TypeError):
        return False
    return True
