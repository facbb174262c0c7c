"""Sends input past each stated limit to web processes whose memory is capped, while notices are being sent."""

import json
import re
import time
from collections import Counter
from itertools import chain, repeat
from pathlib import Path

import httpx
import psutil

from tests.faults.chaos.storm import Storm

NOTICES = 500
# How much each web process may grow.
CAP_MEGABYTES = 512
MIB = 1 << 20
JSON = {"Content-Type": "application/json"}


def _notice(template="security-alert", name="Reader", to="reader@example.com", **fields):
    address = {"email" if "@" in to else "phone": to}
    return {
        "idempotency_key": "too much",
        "template": template,
        "to": address,
        "data": {"name": name},
    } | fields


def _filler(size):
    return repeat(b"x" * MIB, size // MIB)


def _stream(size, *, chunked=False):
    return {"content": _filler(size), "headers": JSON | ({} if chunked else {"Content-Length": str(size)})}


def _list_of(item, count=None):
    return {"content": b'{"notices":[' + item * (count or 31 * MIB // len(item)) + b"0]}", "headers": JSON}


def _upload(name, size, token, start=""):
    head = (
        f'--b\r\nContent-Disposition: form-data; name="csrfmiddlewaretoken"\r\n\r\n{token}\r\n'
        f'--b\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n{start}'
    ).encode()
    tail = b"\r\n--b--\r\n"
    length = str(len(head) + size + len(tail))
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": length}
    return {"content": chain([head], _filler(size), [tail]), "headers": headers}


def _cases(token):
    """Each one's name, path and request, and words that its refusal must hold."""
    notices, batch = "/api/v1/notices", "/api/v1/notices/batch"
    yield "33 MiB request", batch, _stream(33 * MIB), "32 MiB"
    yield "1 GiB request", batch, _stream(1024 * MIB), "32 MiB"
    yield "1 GiB in chunks", batch, _stream(1024 * MIB, chunked=True), "32 MiB"
    yield "1,001 notices", batch, {"json": {"notices": [_notice()] * 1001}}, "at most"
    yield "11 million notices", batch, _list_of(b"{},"), "at most"
    yield "4 million small objects", batch, _list_of(b'{"a":0},'), "at most"
    yield "8 million numbers", batch, _list_of(b"1.5,"), "at most"
    yield "Just under both counts", batch, _list_of(b'{"a":1.5},2.5,3.5,4.5,', 499_000), "at most 1,000"
    yield "257 KiB notice", notices, {"json": _notice(name="x" * 257 * 1024)}, "256 KiB"
    yield "31 MiB notice", notices, {"json": _notice(name="x" * 31 * MIB)}, "256 KiB"
    nested = json.loads('{"a":' * 17 + "0" + "}" * 17)
    yield "17 deep", notices, {"json": _notice(data={"name": "Reader", "more": nested})}, "16"
    yield "100,000 deep", notices, {"content": b"[" * 100_000, "headers": JSON}, "recursion"
    yield "256-character key", notices, {"json": _notice(idempotency_key="k" * 256)}, "255"
    yield "long subject", notices, {"json": _notice(name="x" * 901)}, "900"
    yield (
        "long text",
        notices,
        {"json": _notice("twilio", to="+12035550100", data={"mark": "x" * 1601})},
        "1,600",
    )
    for name, files, words in (
        ("11 attachments", [{"name": f"{n}.txt", "content": "eHh4"} for n in range(11)], "at most 10"),
        ("16 MB attachment", [{"name": "big.txt", "content": "eHh4" * 5_400_000}], "15 MB"),
    ):
        yield name, notices, {"json": _notice("postmark", data={"mark": "x"}, attachments=files)}, words
    yield "far send_at", notices, {"json": _notice(send_at="2999-01-01T00:00:00Z")}, "five years"
    yield "page of 1,001", f"{notices}/search", {"json": {"reference": "r", "limit": 1001}}, "1,?000"
    entries = [{"address": "reader@example.com", "reason": "opt_out", "note": "Asked."}] * 1001
    yield "1,001 suppressions", "/api/v1/suppressions/batch", {"json": {"suppressions": entries}}, "at most"
    yield "3 MiB webhook", "/hooks/postmark/", _stream(3 * MIB), "2 MiB"
    yield "1 GiB webhook", "/hooks/postmark/", _stream(1024 * MIB, chunked=True), "2 MiB"
    pasted = "\n".join(f"reader{number}@example.com" for number in range(5001))
    form = {"addresses": pasted, "reason": "opt_out", "note": "Asked.", "csrfmiddlewaretoken": token}
    yield "5,001 pasted addresses", "/suppressions/add/", {"data": form}, "between 1 and 5,000"
    yield "501 MiB CSV", "/suppressions/import/", _upload("big.csv", 501 * MIB, token), "too large"
    yield "21 MiB workbook", "/suppressions/import/", _upload("big.xlsx", 21 * MIB, token, "PK"), "too large"
    yield "26 MB returned mail", "/inbox/upload/", _upload("big.eml", 26 * MIB, token), "larger than"


def _sign_in(http, instance):
    user = instance.credentials["users"]["operator"]
    http.get("/accounts/login/")
    form = {"login": user["username"], "password": user["password"]}
    http.post("/accounts/login/", data=form | {"csrfmiddlewaretoken": http.cookies["csrftoken"]})
    http.headers["Authorization"] = f"Bearer {instance.credentials['api_key']}"
    return http.cookies["csrftoken"]


def _status(process, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024


def _refusal(http, path, request):
    try:
        reply = http.post(path, **request)
    except httpx.TransportError as error:
        return repr(error)
    return f"failed with {reply.status_code}" if reply.is_server_error else reply.text


def run(instance, *, seed, say):
    with Storm(instance, NOTICES, seed, say) as storm:
        storm.start()
        web = storm.havoc.web_processes()
        for process in web:
            process.rlimit(psutil.RLIMIT_DATA, (_status(process, "VmData") + CAP_MEGABYTES * MIB,) * 2)
        storm.caller.post(storm.workload.orders, storm.dice)
        times, faults = Counter(), []
        with httpx.Client(base_url=instance.url, trust_env=False, timeout=120) as http:
            for name, path, request, words in _cases(_sign_in(http, instance)):
                began = time.monotonic()
                if not re.search(words, said := _refusal(http, path, request)):
                    faults.append(f"{name} was not refused by its limit: {said[:200]}")
                times[name] = max(round((time.monotonic() - began) * 1000), 1)
        alive = [
            process for process in web if process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        ]
        if alive != web:
            faults.append("A web process died")
        peak = max((_status(process, "VmHWM") for process in alive), default=0)
        result = storm.finish()
        result.troubles += faults
        result.counts["Refused in (ms)"] = times
        result.counts["Largest web process"] = Counter(MiB=peak // MIB)
        return result
