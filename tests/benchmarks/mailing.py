"""Checks, sends and reports on one mailing through `serve`, and times urgent notices meanwhile.

python -m tests.benchmarks.mailing [--rows N] [--xlsx] [--seconds N]
"""

import argparse
import io
import os
import time
import zipfile
from contextlib import ExitStack
from datetime import datetime

import httpx
import openpyxl

from notifications.sandbox.server import providers_toml
from tests.benchmarks.spine import memory_megabytes, show
from tests.instance import descendants, free_port, new_instance

HEADER = ("recipient_id", "email", "name", "locale", "effective_date")
_XMLNS = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_PROBES = {
    "login-code": ({"phone": "+12025550100"}, {"code": "123456"}),
    "security-alert": ({"email": "reader@example.com"}, {"name": "Reader"}),
}


def rows(count):
    yield HEADER
    for n in range(count):
        yield f"S{n}", f"seller-{n}@example.com", f"Seller {n}", ("en", "de", "es")[n % 3], "2027-03-01"


def write_csv(path, count):
    with path.open("w") as file:
        file.writelines(",".join(row) + "\n" for row in rows(count))


def write_workbook(path, count):
    """With shared strings, as Excel writes them, and here one for each cell."""
    openpyxl.Workbook().save(blank := io.BytesIO())
    sheet, strings = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
    declared = (
        f'<Override PartName="/{strings}" ContentType="{openpyxl.xml.constants.SHARED_STRINGS}"/></Types>'
    )
    with (
        zipfile.ZipFile(blank) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in set(source.namelist()) - {sheet, strings}:
            book.writestr(name, source.read(name).replace(b"</Types>", declared.encode()))
        with io.TextIOWrapper(book.open(strings, "w")) as part:
            part.write(f"<sst {_XMLNS}>")
            part.writelines(f"<si><t>{cell}</t></si>" for row in rows(count) for cell in row)
            part.write("</sst>")
        with io.TextIOWrapper(book.open(sheet, "w")) as part:
            part.write(f"<worksheet {_XMLNS}><sheetData>")
            for n in range(count + 1):
                cells = (f'<c r="{c}{n + 1}" t="s"><v>{n * 5 + i}</v></c>' for i, c in enumerate("ABCDE"))
                part.write(f'<row r="{n + 1}">{"".join(cells)}</row>')
            part.write("</sheetData></worksheet>")


def timed(instance, name, *arguments):
    began = time.monotonic()
    _, status, usage = os.wait4(instance.start(*arguments).pid, 0)
    assert status == 0, instance.log.read_text()[-3000:]
    show(
        name,
        f"{time.monotonic() - began:.0f} s ({usage.ru_utime:.0f} s in Python), peak {usage.ru_maxrss >> 10} MiB",
    )


def post_as(instance, role, path, **form):
    with httpx.Client(base_url=instance.url, trust_env=False, timeout=60) as browser:
        user = instance.credentials["users"][role]
        browser.get("/accounts/login/")
        for url, data in (
            ("/accounts/login/", {"login": user["username"], "password": user["password"]}),
            (path, form),
        ):
            reply = browser.post(url, data={**data, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
            assert reply.status_code == 302, url


def send(instance, server, sandbox_url, seconds):
    # Made once, since making a client costs more than a call.
    headers = {"Authorization": f"Bearer {instance.credentials['api_key']}"}
    caller = httpx.Client(base_url=instance.url, headers=headers, trust_env=False, timeout=60)
    caller.get("/api/v1/mailings").raise_for_status()
    [(file, digest)] = instance.sql("SELECT id, digest FROM mailings_upload")
    post_as(instance, "author", f"/mailings/files/{file}/take-on/")
    post_as(instance, "approver", f"/mailings/files/{file}/confirm/", digest=digest)
    began, peak, probes = time.monotonic(), 0, {template: [] for template in _PROBES}
    while (
        instance.sql("SELECT state FROM mailings_mailing") == [("sending",)]
        and time.monotonic() < began + seconds
    ):
        for template, (to, data) in _PROBES.items():
            asked_at = time.time()
            body = {"idempotency_key": f"{template}{asked_at}", "template": template, "to": to, "data": data}
            caller.post("/api/v1/notices", json=body).raise_for_status()
            probes[template].append(asked_at)
            time.sleep(0.5)
        if len(probes["login-code"]) % 10 == 1:
            peak = max(peak, memory_megabytes([server.pid, *descendants(server.pid)]))
    [(sent,)] = instance.sql("SELECT count(*) FROM ledger_attempt WHERE priority > 2 AND sent_at IS NOT NULL")
    show(
        f"Sent {sent:,} at full speed",
        f"{sent / (time.monotonic() - began):,.0f} a second, all of serve {peak} MiB",
    )
    caller.close()
    show("Load average", f"{os.getloadavg()[0]:.1f}")
    time.sleep(6)
    for template, asked in probes.items():
        [address] = _PROBES[template][0].values()
        taken = httpx.get(f"{sandbox_url}/messages.json", params={"to": address}, trust_env=False).json()
        times = sorted(datetime.fromisoformat(each["received_at"]).timestamp() for each in taken["messages"])
        waits = sorted(taken_at - asked_at for asked_at, taken_at in zip(asked, times, strict=True))
        figures = f"median {waits[len(waits) // 2]:.2f} s, slowest of {len(waits)} {waits[-1]:.2f} s"
        show(f"{template}: from the POST until the provider has it", figures)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--xlsx", action="store_true")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop sending after this long")
    options = parser.parse_args()
    with new_instance() as instance, ExitStack() as stack:
        assert instance.run("seed", "--notices", 0).returncode == 0
        stack.enter_context(instance.postgres.in_use())
        path = instance.log.with_name("sellers")
        (write_workbook if options.xlsx else write_csv)(path, options.rows)
        prepare = (
            "mailings",
            "prepare",
            path,
            "--template",
            "terms-change",
            "--name",
            "Terms",
            "--pace",
            "full",
        )
        timed(instance, f"Check and store {options.rows:,} rows", *prepare)
        port = free_port()
        instance.start("sandbox", "--port", port, "--latency", 0.1, "--quiet")
        toml = providers_toml(f"http://127.0.0.1:{port}").replace("[mail]", "[mail]\nconcurrency = 500")
        (instance.folder / "providers.toml").write_text(toml)
        server = instance.serve()
        time.sleep(4)
        send(instance, server, f"http://127.0.0.1:{port}", options.seconds)
        [(mailing,)] = instance.sql("SELECT id FROM mailings_mailing")
        began = time.monotonic()
        instance.api(f"mailings/{mailing}")
        show("Count its rows by status", f"{time.monotonic() - began:.2f} s")
        server.terminate()
        server.wait()
        timed(instance, "Make the report", "evidence", "mailing", mailing, path.with_name("report.zip"))
        timed(instance, "Verify it", "evidence", "verify", path.with_name("report.zip"))


if __name__ == "__main__":
    main()
