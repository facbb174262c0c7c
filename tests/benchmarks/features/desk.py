"""Compliance's desk: previews, comparing revisions, withdrawing one and issuing its notices again."""

import json
import random

from tests.benchmarks.features.bench import API, CONSOLE, count, fill
from tests.templates_admin.pages import form_values

_TERMS = """key = "terms"
contract = '{"properties": {"name": {"type": "string"}}}'
sender.address = "notices@example.com"
samples.Typical.name = "Reader"
wording.en.email.subject = "Our terms"
wording.en.email.body = """


def prose(size, seed):
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(3000)]
    paragraphs = (" ".join(chance.choices(words, k=60)) + " **{{ name }}**." for _ in range(size // 410))
    return "\n\n".join(paragraphs)


def _previews(bench, author):
    page = "/templates/payout-hold/edit/en/"
    values = form_values(author.get(page))
    for size, body in (("1 KB", values["email_body"]), ("100 KB", prose(100_000, 1))):
        # Each request has new text, as when someone types.
        bench.repeated(
            CONSOLE,
            f"Live preview of {size}",
            lambda turn, body=body: author.post(
                f"{page}preview/",
                data=values | {"email_body": f"{turn} {body}"},
                headers={"HX-Request": "true"},
            ),
        )
    bench.repeated(API, "Preview of 1 KB", lambda _: bench.api.post("templates/payout-hold/preview", json={}))


def _comparisons(bench, author):
    first, file = prose(100_000, 1), bench.files / "terms.toml"
    edited = " ".join(
        "changed" if n % 100 == 0 and word.isalpha() else word for n, word in enumerate(first.split(" "))
    )
    for body in (first, edited, prose(100_000, 2)):
        file.write_text(_TERMS + json.dumps(body))
        bench.run("templates", "push", file)
    for number, change in ((2, "one word in 100 changed"), (3, "wholly rewritten")):
        page = f"/templates/terms/{number}/?against=1"
        bench.repeated(CONSOLE, f"Compare revisions of 100 KB, {change}", lambda _, p=page: author.get(p), 5)


def _withdrawal(bench, approver):
    size, template = bench.large(10_000), "/templates/payout-hold"
    bench.post(size, "payout-hold")
    with bench.timed(CONSOLE, f"Withdraw a revision with {size:,} queued notices"):
        fill(approver, f"{template}/3/withdraw/", reason="Benchmark.")
    bench.repeated(CONSOLE, "The withdrawal's page", lambda _: approver.get(f"{template}/3/withdrawal/"), 3)
    with bench.timed(CONSOLE, f"Release a revision, tried on {min(size, 1000):,} recent notices"):
        fill(approver, f"{template}/2/release/")
    with bench.timed(CONSOLE, f"Issue {size:,} withdrawn notices again"):
        fill(approver, f"{template}/3/withdrawal/reissue/")
    assert count("ledger_notice WHERE replaces_id IS NOT NULL") == size


def run(bench):
    with (
        bench.serving(None),
        bench.rig.browser("author") as author,
        bench.rig.browser("approver") as approver,
    ):
        _previews(bench, author)
        _comparisons(bench, author)
        _withdrawal(bench, approver)
