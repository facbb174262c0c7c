"""Times compliance's desk through `serve`: python -m tests.benchmarks.desk [--notices N]"""

import argparse
import json
import random
import statistics
import time

import httpx

from tests.instance import new_instance
from tests.templates_admin.pages import form_values

TEMPLATE = """key = "terms"
contract = '{{"properties": {{"name": {{"type": "string"}}}}}}'
sender.address = "notices@example.com"
samples.Typical.name = "Reader"
wording.en.email.subject = "Our terms"
wording.en.email.body = {body}
"""


def prose(size, seed):
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(3000)]
    paragraphs = (" ".join(chance.choices(words, k=60)) + " **{{ name }}**." for _ in range(size // 410))
    return "\n\n".join(paragraphs)


def timed(name, action, times=20):
    seconds = []
    for turn in range(times):
        began = time.perf_counter()
        assert not action(turn).is_error
        seconds.append(time.perf_counter() - began)
    print(
        f"{name:<62}median {statistics.median(seconds) * 1000:,.0f} ms, slowest {max(seconds) * 1000:,.0f} ms",
        flush=True,
    )


def signed_in(instance, role):
    client = httpx.Client(base_url=instance.url, trust_env=False, timeout=300)
    user = instance.credentials["users"][role]
    login = {
        **form_values(client.get("/accounts/login/")),
        "login": user["username"],
        "password": user["password"],
    }
    assert client.post("/accounts/login/", data=login).is_redirect
    return client


def previews(instance, author):
    page = "/templates/payout-hold/edit/en/"
    values = form_values(author.get(page))
    for name, body in (
        ("1 KB", values["email_body"]),
        ("10 KB", prose(10_000, 1)),
        ("100 KB", prose(100_000, 1)),
    ):
        # Each request has new text, as when someone types.
        timed(
            f"Live preview, {name}",
            lambda turn, body=body: author.post(
                f"{page}preview/", data={**values, "email_body": f"{turn} {body}"}
            ),
        )
    key = {"Authorization": f"Bearer {instance.credentials['api_key']}"}
    timed(
        "API preview, 1 KB",
        lambda _: author.post("/api/v1/templates/payout-hold/preview", json={}, headers=key),
    )


def diffs(instance, author):
    first, file = prose(100_000, 1), instance.folder / "terms.toml"
    edited = " ".join(
        "changed" if n % 100 == 0 and word.isalpha() else word for n, word in enumerate(first.split(" "))
    )
    for body in (first, edited, prose(100_000, 2)):
        file.write_text(TEMPLATE.format(body=json.dumps(body)))
        instance.run("templates", "push", file).check_returncode()
    for number, name in ((2, "one word in 100 changed"), (3, "wholly rewritten")):
        page = f"/templates/terms/{number}/?against=1"
        timed(f"Review page of two 100 KB revisions, {name}", lambda _, page=page: author.get(page), 5)


def withdrawal(instance, approver, count):
    data = {"name": "Reader", "amount": 5, "currency": "EUR", "release_date": "2027-03-01"}
    for start in range(0, count, 1000):
        notices = [
            {
                "idempotency_key": f"k{n}",
                "template": "payout-hold",
                "to": {"email": f"r{n}@example.com"},
                "data": data,
            }
            for n in range(start, min(start + 1000, count))
        ]
        instance.api("notices/batch", {"notices": notices})

    def confirm(name, path, **typed):
        values = {**form_values(approver.get(f"/templates/payout-hold/{path}/")), **typed}
        timed(name, lambda _: approver.post(f"/templates/payout-hold/{path}/", data=values), 1)

    confirm(f"Withdrawing {count:,} queued notices", "3/withdraw", reason="Timing.")
    timed("The withdrawal's page", lambda _: approver.get("/templates/payout-hold/3/withdrawal/"), 3)
    confirm("Releasing, tried on 1,000 recent notices", "2/release")
    confirm(f"Issuing {count:,} notices again", "3/withdrawal/reissue")
    assert instance.sql("SELECT count(*) FROM ledger_notice WHERE replaces_id IS NOT NULL") == [(count,)]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--notices", type=int, default=10_000)
    count = parser.parse_args().notices
    with new_instance() as instance:
        instance.run("seed", "--notices", 0).check_returncode()
        instance.serve()
        author = signed_in(instance, "author")
        previews(instance, author)
        diffs(instance, author)
        withdrawal(instance, signed_in(instance, "approver"), count)


if __name__ == "__main__":
    main()
