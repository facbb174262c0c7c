"""Says why a relay could not be used, in words that name the key to mend. It never quotes the relay."""

import socket
import ssl

from aiosmtplib import SMTPConnectResponseError, SMTPResponseException, SMTPServerDisconnected

_WRONG_NAME_CODES = (62, 64)
_EXPIRED_CODE = 10
_PAIRS = '`tls` is usually "starttls" on port 587 and "tls" on port 465.'


def _causes(error: BaseException) -> list[BaseException]:
    earlier = error.__cause__ or error.__context__
    return [error, *(_causes(earlier) if earlier else [])]


def _certificate(error: ssl.SSLCertVerificationError) -> str:
    if error.verify_code in _WRONG_NAME_CODES:
        return "Its certificate is for another name. Put that name in `host`."
    if error.verify_code == _EXPIRED_CODE:
        return "Its certificate has expired. Renew it."
    return (
        "Its certificate is not trusted. If it is your own, or from a private authority, start Notice Ledger"
        " with `SSL_CERT_FILE` naming a PEM file that holds it. That file replaces the public authorities."
    )


def explain(error: BaseException) -> str:
    for cause in reversed(_causes(error)):
        match cause:
            case ssl.SSLCertVerificationError():
                return _certificate(cause)
            case ssl.SSLError():
                return f"TLS could not be agreed. Check `tls` and `port`: {_PAIRS}"
            case socket.gaierror():
                return "No machine has that name. Check `host`."
            case ConnectionRefusedError():
                return "Nothing listens there. Check `host` and `port`."
    if isinstance(error, TimeoutError | SMTPServerDisconnected):
        return f"It did not answer. Check `host`, `port` and any firewall. {_PAIRS}"
    if "STARTTLS extension not supported" in str(error):
        return f"It does not offer STARTTLS. Check `tls` and `port`: {_PAIRS}"
    if "AUTH extension is not supported" in str(error):
        return "It offers no sign-in on this connection. Check `tls`, or remove `username` and `password`."
    if isinstance(error, SMTPResponseException) and not isinstance(error, SMTPConnectResponseError):
        return f"It answered with the code {error.code}. Its own log says why."
    return f"No SMTP session began. Check `host`, `port` and `tls`: {_PAIRS}"
