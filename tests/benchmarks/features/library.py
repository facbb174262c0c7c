"""The wording library: one footer change across 200 templates, house rules, translations, search and import."""

import json

from tests.benchmarks.features.bench import COMMAND, CONSOLE, count, fill
from tests.benchmarks.features.desk import prose
from tests.templates_admin.library import docx
from tests.templates_admin.pages import form_values

_TEMPLATE = """key = "notice-{number}"
shared_layout = "brand"
contract = '{{"properties": {{"name": {{"type": "string"}}}}}}'
sender.address = "notices@example.com"
samples.Typical.name = "Reader"
wording.en.email = {{ subject = "Notice", body = {english} }}
wording.de.email = {{ subject = "Mitteilung", body = {german} }}
"""


def _change_set(bench, author, approver, size):
    edit = "/shared-wording/legal-footer/edit/"
    shown = form_values(author.get(edit))
    typed = {name: text.replace("1 Example", "2 Other") for name, text in shown.items() if "text_" in name}
    bench.repeated(
        CONSOLE,
        "Live preview of the clause",
        lambda turn: author.post(
            f"{edit}preview/", data=shown | {"text_en": f"{turn}"}, headers={"HX-Request": "true"}
        ),
    )
    with bench.timed(CONSOLE, f"Submit a clause that {size} templates use"):
        page = fill(author, edit, **typed)
    with bench.timed(CONSOLE, "Open its change set"):
        approver.get(page).raise_for_status()
    password = bench.rig.instance.credentials["users"]["approver"]["password"]
    with bench.timed(CONSOLE, "Approve and release them all, with the password"):
        approver.get(fill(approver, fill(approver, f"{page}approve/"), password=password))
    released = "content_template JOIN content_revision r ON r.id = released_id"
    assert count(f"{released} WHERE strpos(document_json, '2 Other') > 0") > size


def _pages(bench, author):
    fields = {"name": "Plain", "phrases": "risk free\nguaranteed", "reason": "Benchmark."}
    with bench.timed(CONSOLE, "Propose a house rule, and list what breaks it"):
        author.get(fill(author, "/house-rules/new/phrases/", **fields)).raise_for_status()
    for page in (
        *("/templates/", "/templates/?words=other+road", "/templates/notice-1/2/", "/approvals/"),
        *("/shared-wording/", "/shared-wording/legal-footer/", "/translations/", "/house-rules/"),
    ):
        bench.repeated(CONSOLE, page, lambda _, page=page: author.get(page), 3)


def _exchange(bench):
    file = bench.files / "de.xlf"
    with bench.timed(COMMAND, "Export all wording as XLIFF"):
        bench.run("translations", "export", file, "--to", "de")
    file.write_text(file.read_text().replace(">Mitteilung<", ">Nachricht<"))
    with bench.timed(COMMAND, "Import it, with each subject changed"):
        bench.run("translations", "import", file)
    for size in (2_000, 150_000):
        paragraphs = prose(size, 1).replace("**", "").split("\n\n")
        files = {
            "html": "".join(f"<p>{each}</p>\n" for each in paragraphs).encode(),
            "docx": docx("".join(f"<w:p><w:r><w:t>{each}</w:t></w:r></w:p>" for each in paragraphs)),
        }
        for ending, content in files.items():
            (path := bench.files / f"{ending}-{size}.{ending}").write_bytes(content)
            with bench.timed(COMMAND, f"Import {size // 1000} KB of {ending}"):
                bench.run("templates", "import", path)


def run(bench):
    size = bench.large(200)
    for number in range(size):
        english, german = (json.dumps(prose(1500, seed)) for seed in (number, size + number))
        (bench.files / f"{number}.toml").write_text(
            _TEMPLATE.format(number=number, english=english, german=german)
        )
    with bench.timed(COMMAND, f"Push and release {size} templates in two languages"):
        bench.run("templates", "push", bench.files, "--release")
    with (
        bench.serving(None),
        bench.rig.browser("author") as author,
        bench.rig.browser("approver") as approver,
    ):
        _change_set(bench, author, approver, size)
        _pages(bench, author)
    _exchange(bench)
