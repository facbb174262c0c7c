"""An author who knows no Liquid writes a notice with the editor's buttons and completions."""

from playwright.sync_api import expect

from notifications.content.document import SharedWording
from notifications.content.models import Draft
from notifications.content.shared import services as shared
from tests.content.documents import document, submitted

SAMPLE = {"name": "Reader", "shop": {"city": "Graz"}, "fees": [{"label": "Listing", "sum": 5}]}
WRITTEN = """Dear **{{ name }}** in {{ shop.city }}, read [the terms](https://example.com/our%20terms).
{% if shop.city == "Graz" %}Visit us.{% endif %}

| Label | Sum |
|---|---|
{% for item in fees %}
| {{ item.label }} | {{ item.sum }} |
{% endfor %}

{% render "thanks" %}

{% for fee in fees %}{{ fee.label | upcase }}{% endfor %}

- One
- Two

End"""


def test_writing_without_knowing_the_syntax(world, live_server, page, sign_in, press, assert_accessible):
    thanks = SharedWording(kind="clause", wording={"en": {"body": "With thanks"}})
    shared.submit({"thanks": thanks}, summary="First.", by=world.person("author"))
    submitted(world, document(sample=SAMPLE))
    sign_in(live_server.url, world.credentials, "author")
    page.goto(f"{live_server.url}/templates/security-alert/edit/en/")
    body, dialog, keys = page.get_by_label("Email body"), page.get_by_role("dialog"), page.keyboard

    def use(tool, answers=None):
        page.locator(".wording-markup").get_by_role("button", name=tool).click()
        for label, answer in (answers or {}).items():
            box = dialog.get_by_label(label, exact=True)
            (box.select_option if box.evaluate("box => box.matches('select')") else box.fill)(answer)
        if answers:
            dialog.get_by_role("button", name="Insert").click()

    def complete(typed, option):
        keys.type(typed)
        page.get_by_role("listbox").get_by_role("option", name=option).first.click()

    body.fill("Dear\n{{ nmae }}")
    expect(page.locator(".cm-lintRange-error")).to_have_text("nmae")
    expect(page.locator("#id_email_body_problems")).to_contain_text("Line 2: “nmae” is not a field")

    body.fill("Dear ")
    use("Field", {"Field": "name"})
    keys.press("ArrowLeft")
    use("Bold")
    keys.press("End")
    complete(" in {{ ci", "shop.city")
    keys.type(", read ")
    address = "Web address, email address or phone number"
    use("Link", {"Words to show": "the terms", address: "terms"})
    assert_accessible()
    dialog.get_by_label(address).fill("example.com/our terms")
    keys.press("Enter")
    keys.type(".\n")
    condition = {"When this field": "shop.city", "Meets this condition": "is", "Value": "Graz"}
    use("Condition", {**condition, "Show these words": "Visit us."})
    use("Table", {"Rows": "fees"})
    use("Clause", {"Clause": "thanks"})
    complete("\n\n{% for fee in ", "fees")
    complete(" %}{{ fee.l", "fee.label")
    for _ in " }}":
        keys.press("ArrowLeft")
    complete(" | upc", "upcase")
    keys.press("End")
    keys.type("{% endfor %}\n\nOne")
    use("List")
    keys.type("\nTwo\n\nEnd")

    expect(page.frame_locator("iframe").locator("body")).to_contain_text("With thanks LISTING One Two End")
    expect(page.locator(".cm-lintRange-error")).to_have_count(0)
    keys.press("Tab")
    expect(page.get_by_text("How to type fields and markup yourself")).to_be_focused()
    page.get_by_label("Width").select_option("Phone")
    expect(page.locator("iframe")).to_have_css("width", "360px")
    press("Save draft")
    assert Draft.objects.get().document.wording["en"].email.body == WRITTEN
