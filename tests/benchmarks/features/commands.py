"""A command's start-up, template files, and returned mail."""

import json

_BOUNCE = """From: MAILER-DAEMON@example.com
Subject: Undelivered Mail Returned to Sender
Content-Type: multipart/report; report-type=delivery-status; boundary=part

--part

Your message could not be delivered to one or more recipients.

--part
Content-Type: message/delivery-status

Reporting-MTA: dns; mail.example.com

Final-Recipient: rfc822; reader.{number}@example.com
Action: failed
Status: 5.1.1
Diagnostic-Code: smtp; 550 5.1.1 <reader.{number}@example.com>: Recipient address rejected: User unknown

--part
Content-Type: message/rfc822

From: notices@example.com
Subject: Notice {number}

{body}
--part--
"""


def _template_files(bench):
    bench.command("Pull 1 template", "templates", "pull", bench.files / "one", "payout-hold")
    example = (bench.files / "one" / "payout-hold.toml").read_text()
    for size in (1, bench.large(100)):
        (folder := bench.files / f"copies-{size}").mkdir()
        for key in (f"copy-{size}-{number}" for number in range(size)):
            (folder / f"{key}.toml").write_text(example.replace('"payout-hold"', f'"{key}"'))
        bench.command(f"Check template files: {size}", "templates", "check", folder)
        bench.command(f"Push template files: {size}", "templates", "push", folder)
    bench.command(f"Pull {size} templates and the examples", "templates", "pull", bench.files / "all")
    assert len(list((bench.files / "all").glob("copy-*"))) == size + 1


def _returned_mail(bench):
    for size in (1, bench.large(1000)):
        files = [bench.files / f"{number}.eml" for number in range(size)]
        for number, file in enumerate(files):
            file.write_text(_BOUNCE.format(number=number, body="A line of the notice.\n" * 100))
        output = bench.command(f"Classify returned mails: {size:,}", "bounces", "classify", *files)
        assert [json.loads(line)["suppress"] for line in output.splitlines()] == [True] * size


def run(bench):
    with bench.serving():
        bench.command("Start up with no database (--help)", "--help")
        bench.command("Start up on a running instance (keys show)", "keys", "show")
        _template_files(bench)
        _returned_mail(bench)
