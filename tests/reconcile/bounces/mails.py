"""Small made-up reports."""

import base64
import quopri

from reconcile.bounces.parser import read_mail

REFERENCE = "0123456789abcdef" * 2
DAEMON = "From: MAILER-DAEMON@example.net\nTo: bounces@example.org\nSubject: Undelivered mail\n"
FAILED = "Your message could not be delivered.\n\n"


def part(content_type, body, encoding="8bit"):
    if encoding != "8bit":
        encode = {"base64": base64.encodebytes, "quoted-printable": quopri.encodestring}[encoding]
        body = encode(body.encode()).decode()
    return f"Content-Type: {content_type}\nContent-Transfer-Encoding: {encoding}\n\n{body}"


def multipart(*parts, headers=DAEMON, boundary="b"):
    body = "".join(f"--{boundary}\n{each}\n" for each in parts)
    return f"{headers}Content-Type: multipart/mixed; boundary={boundary}\n\n{body}--{boundary}--\n"


def fields(address="x@example.com", action="failed", status="5.1.1", more=""):
    return f"Final-Recipient: rfc822; {address}\nAction: {action}\nStatus: {status}\n{more}\n"


def dsn(*blocks, text=FAILED, encoding="8bit"):
    report = "Reporting-MTA: dns; example.net\n\n" + "".join(blocks)
    return multipart(part("text/plain", text), part("message/delivery-status", report, encoding))


def read(text):
    return read_mail(text.encode())


def read_prose(text):
    return read(f"{DAEMON}\n{FAILED}{text}")


def reasons(reading):
    return {entry.final: entry.reason for entry in reading.recipients}
