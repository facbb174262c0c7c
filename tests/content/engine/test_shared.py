"""Clauses, layouts and images, rendered and checked with no database."""

import pytest

from notifications.content.checks.problems import find_problems
from notifications.content.checks.shared_wording import find_shared_problems
from notifications.content.engine.rendering import Renderer, RenderError
from notifications.content.engine.shared import with_shared
from notifications.content.images import content_id, image_file
from tests.content.documents import clause, document, layout
from tests.content.engine.support import Page

USE = '{% render "footer" %}'
HOSTILE = "**x** <b>y</b> [z](https://example.org) {{ name }} ![](image:logo.png) {0}"
LOGO, OTHER = (image_file("logo.png", b"\x89PNG" + content) for content in (b"1", b"2"))
BRAND = (
    '<html><head><title>Title</title></head><body><div style="display:none">For {{ name }}</div>'
    '<table><tr><td><img src="image:logo.png" alt="Example"></td></tr><tr><td>{{ content }}</td></tr>\n'
    f"<tr><td>{USE}</td></tr></table></body></html>"
)


def using(library, body=USE, **parts):
    return with_shared(document(body, **parts), library)


def render(content, channel="email", locale="", **data):
    return Renderer(content).render(channel, data or {"name": "Reader"}, locale=locale, zone="UTC")


def problems(content):
    return [(each.part, each.line, each.message) for each in find_problems(content)]


def in_locales(*locales):
    return {"wording": {each: {"email": {"subject": "s", "body": USE}} for each in ("en", *locales)}}


@pytest.mark.parametrize(
    ("around", "text"),
    [
        (
            "Before\n\n@\n\nAfter",
            "## Terms\n\n- **One** for {{ name }}\n- [Two](https://example.com/{{ name }})",
        ),
        ("1. First\n@\n3. Third", "2. Second"),
        ("| A | B |\n|---|---|\n{% for n in (1..2) %}\n@\n{% endfor %}", "| {{ n }} | {{ name }} |"),
        ("See **@** now", "the terms"),
        ("@ {{ greeting }}", '{% assign greeting = "Hello" %}Well'),
        ("{% for n in (1..3) %}@{% endfor %}", "{{ n }}{% if n == 2 %}{% break %}{% endif %},"),
    ],
)
def test_a_clause_renders_as_if_typed_in_place(around, text):
    shared = using({"footer": clause(text)}, around.replace("@", USE))
    assert not problems(shared)
    assert render(shared, name=HOSTILE) == render(document(around.replace("@", text)), name=HOSTILE)


def test_a_clauses_markup_becomes_html_or_plain_text_and_its_data_never_does():
    library = {
        "footer": clause("**A & B** <Name> for {{ name }}, [terms](https://example.com/?n={{ name }})")
    }
    content = using(library, "", subject=USE, html=f"<p>Ours: {USE}.</p>", sms=USE)
    assert not problems(content)
    text = "A & B <Name> for *a* <i>, terms (https://example.com/?n=%2Aa%2A%20%3Ci%3E)"
    email = render(content, name="*a* <i>")
    assert (email["subject"], email["text"]) == (text, f"Ours: {text}.\n")
    assert render(content, "sms", name="*a* <i>") == {"text": text}
    assert Page(email["html"]).tags == {"p": 1, "strong": 1, "a": 1}


def test_a_document_holds_only_what_its_languages_use_and_keeps_its_hash_without_any():
    library = {
        "footer": clause("{%- render 'inner' -%}", de='{% render "german" %}'),
        **{key: clause("x") for key in ("inner", "german", "unused")},
    }
    ignored = '{% raw %}{% render "unused" %}{% endraw %}{% comment %}{% render "unused" %}{% endcomment %}'
    assert list(using(library, USE + ignored + "{{").shared) == ["footer", "inner"]
    assert using(library, "Plain").hash == document("Plain").hash


@pytest.mark.parametrize(
    ("locale", "written", "is_used"),
    [
        ("es-MX", "es", True),
        ("no", "nb", True),
        ("de", "nl", False),
        ("nb", "da", False),
        ("zh-Hant", "zh", False),
    ],
)
def test_a_clause_comes_in_the_language_of_the_wording_or_is_refused(locale, written, is_used):
    content = using({"footer": clause("English", **{written: "Translated"})}, **in_locales(locale))
    if is_used:
        assert (problems(content), render(content, locale=locale)["text"]) == ([], "Translated\n")
    else:
        [(part, line, message)] = problems(content)
        assert (part, line) == (f"wording.{locale}.email.body", 1) and "has no wording in" in message
        with pytest.raises(RenderError, match="has no wording in"):
            render(content, locale=locale)


@pytest.mark.parametrize("part", ["body", "html", "sms"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("{{ nam }}", "“nam” is not a field"),
        ("{% if name %}", "not valid Liquid"),
        ("{% endif %}", "not valid Liquid"),
        ('{% render "gone" %}', "There is no clause “gone”"),
        ('{% render "footer" %}', "cannot use itself: footer → inner → footer"),
        ('{% render "brand" %}', "is a layout, not a clause"),
        ("{% render name %}", "only a clause's key"),
        ("{{ 7 | divided_by: 2 }}", "remainder"),
        ("{{ name | date }}", "expected a date"),
        ("a\u200bb", "hidden character"),
        ("{name}", "double braces"),
        ("&copy;", "Type the character itself"),
        ('{% if name == "Other" %}[a](www.example.com){% endif %}', "A link must start"),
        ("![a](image:gone.png)", "There is no image “gone.png”"),
    ],
)
def test_a_fault_in_a_clause_names_the_clause_and_both_lines(part, fault, message):
    library = {
        "footer": clause('One\n{% render "inner" %}\nThree'),
        "inner": clause(f"One\nTwo\n{fault}"),
        "brand": layout("{{ content }}"),
    }
    parts = {"body": "x", part: f"One\nTwo\nThree\n{{% if true %}}{USE}{{% endif %}}\nFive"}
    [(where, line, said)] = problems(using(library, **parts))
    assert where.endswith("sms.body" if part == "sms" else f"email.{part}") and line == 4
    assert said.startswith("In the clause “inner” (en), line 3: ") and message in said


def test_a_fault_after_a_clause_keeps_its_own_line_and_intake_names_the_field():
    library = {"footer": clause("One\nTwo {{ name | number }}")}
    [(_, line, message)] = problems(using(library, f"One\n{USE} {{{{ nam }}}}"))
    assert (line, message[:5]) == (2, "“nam”")
    with pytest.raises(RenderError, match=r"In the clause “footer” \(en\), line 2") as raised:
        render(using(library))
    assert (raised.value.field, raised.value.line) == ("data.name", 1)


@pytest.mark.parametrize(("copies", "levels", "message"), [(1, 6, "at most 5 deep"), (60, 5, "over 400,000")])
def test_depth_and_size_are_bounded(copies, levels, message):
    library = {f"c{n}": clause(f'{{% render "c{n + 1}" %}}' * copies) for n in range(1, levels)}
    [(_, line, said)] = problems(using(library | {f"c{levels}": clause("x")}, '{% render "c1" %}'))
    assert line == 1 and message in said


def branded(html=BRAND, body="Dear **{{ name }}**", own="", **parts):
    library = {"brand": layout(html, [LOGO], ar=html), "footer": clause("Ltd, for {{ name }}", ar="شركة")}
    return using(library, body, html=own, shared_layout="brand", **parts)


@pytest.mark.parametrize("parts", [{}, {"body": "", "own": "<p>Dear <b>{{ name }}</b></p>"}])
def test_a_layouts_words_are_in_both_parts_and_its_preheader_is_not_doubled(parts):
    content = branded(policy={"category": "optional"}, **parts)
    assert not problems(content)
    email = render(content, name=HOSTILE)
    assert email["text"] == (
        f"Example\n\nDear {HOSTILE}\n\nLtd, for {HOSTILE}\n\nUnsubscribe: https://example.com/unsubscribe/\n"
    )
    assert Page(email["html"]).links == [f"cid:{content_id(LOGO)}", "https://example.com/unsubscribe/"]
    assert email["html"].endswith("Unsubscribe</a></p></body></html>")
    assert [each["sha256"] for each in email["images"]] == [LOGO.sha256]


def test_a_right_to_left_layout_is_turned_whole():
    html = render(branded(**in_locales("ar")), locale="ar")["html"]
    assert '<body><div dir="rtl" lang="ar">' in html and html.endswith("</table></div></body></html>")


def test_a_plain_layouts_words_reach_the_text_part():
    email = render(document("Body", layout="<style>p {color: red}</style>{{ content }}<p>Example Ltd</p>"))
    assert email["text"] == "Body\n\nExample Ltd\n"
    assert email["html"] == "<style>p {color: red}</style><p>Body</p>\n<p>Example Ltd</p>"


@pytest.mark.parametrize(
    ("content", "part", "message"),
    [
        (branded("<p>x</p>"), "shared_layout", "needs {{ content }} once"),
        (branded("{{content}}{{ content }}"), "shared_layout", "needs {{ content }} once"),
        (
            branded("\n\nx\n{% if name %}{{ content }}{% endif %}"),
            "shared_layout",
            "line 2: {{ content }} cannot",
        ),
        (branded("x<!-- {{ content }} -->"), "shared_layout", "where readers see it"),
        (branded("{{ content }}\n<style>{{ name }}</style>"), "shared_layout", "“brand” (en), line 2: "),
        (branded(**in_locales("de")), "shared_layout", "The layout “brand” has no wording in German"),
        (branded(own="<html><body>x</body></html>"), "wording.en.email.html", "whole page"),
        (branded(layout="{{ content }} Ltd"), "layout", "would not be sent"),
        (branded(images=[OTHER]), "images", "in this wording and “brand”"),
        (document(shared_layout="gone"), "shared_layout", "There is no layout “gone”"),
        (document("", html="<p hidden>x</p>"), "wording.en.email.html", "text part would be empty"),
        (document("![a](image:{{ name }}.png)"), "wording.en.email.body", "Data cannot be part"),
        (document("[a](image:logo.png)", images=[LOGO]), "wording.en.email.body", "A link must start"),
    ],
)
def test_a_layout_or_an_image_that_cannot_work_is_refused(content, part, message):
    assert any(where == part and message in said for where, _, said in problems(content))


def test_an_email_lists_only_the_images_that_it_shows():
    content = document('Hello {% if name == "A" %}![Seal](image:logo.png){% endif %}', images=[LOGO])
    assert not problems(content)
    assert "images" not in render(content)
    email = render(content, name="A")
    assert (email["text"], email["images"][0]["content_id"]) == ("Hello Seal\n", content_id(LOGO))


@pytest.mark.parametrize(
    ("wording", "part", "line", "message"),
    [
        (clause("{{ any }}\n{% render 'key' %}"), "wording.en.body", 2, "cannot use itself"),
        (clause("{{ any }}\n[a](example)"), "wording.en.body", 2, "A link must start"),
        (clause("x", de="x\n{% render 'other' %}"), "wording.de.body", 2, "no wording in German"),
        (layout("{{ content }}\n{{ a | nope }}"), "wording.en.html", 2, "no filter"),
        (layout("{{ content }}\n<img src='image:a.png'>"), "wording.en.html", 2, "no image"),
        (layout("x"), "wording.en.html", 1, "needs {{ content }} once"),
    ],
)
def test_a_clause_or_a_layout_is_checked_alone(wording, part, line, message):
    [problem] = find_shared_problems("key", wording, {"other": clause("x")})
    assert (problem.part, problem.line) == (part, line) and message in problem.message


def test_alone_it_may_use_any_field_and_its_own_images():
    library = {"footer": clause("[Pay]({{ url }}) by {{ due | date }} ![Logo](image:logo.png)", [LOGO])}
    assert not find_shared_problems("footer", library["footer"], {})
    assert not find_shared_problems("brand", layout(BRAND, [LOGO]), library)
