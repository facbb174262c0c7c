from tests.templates_admin.pages import select, submit


def test_the_list_is_sorted_and_filtered(author, approver):
    submit(author, "/templates/terms-change/edit/en/", email_subject="Mine")
    submit(approver, "/templates/appointment-reminder/retire/", reason="Closed.")
    author.post("/new-template/", {"name": "Fee change"})

    def keys(**query):
        return [cell.text for cell in select(author.get("/templates/", query), "td.mono")]

    in_use = ["terms-change", "login-code", "payout-hold", "security-alert"]
    assert keys() == [in_use[0], "fee-change", *in_use[1:], "appointment-reminder"]
    assert keys(status="released") == in_use
    assert keys(status="unreleased") == ["fee-change"]
    assert keys(status="draft") == keys(name="CHANGE") == ["terms-change", "fee-change"]
    assert keys(status="waiting") == keys(name="t-ho") == ["payout-hold"]
    assert keys(status="retired") == ["appointment-reminder"]
    assert keys(status="decided") == []
    assert keys(status="other") == []


def test_htmx_gets_a_preview_alone_and_a_browser_the_whole_page(author):
    for url, target in (("/templates/terms-change/", "in-use"), ("/templates/terms-change/1/", "rendered")):
        page = author.get(url, {"language": "de"})
        part = author.get(url, {"language": "de"}, headers={"HX-Request": "true", "HX-Target": target})
        assert select(page, "h1") and not select(part, "h1")
        assert "Guten Tag Sample Seller" in part.text
        assert select(part, f"#{target}") == select(page, f"#{target}")
