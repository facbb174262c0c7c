"""Wording from HTML with Handlebars, and from Word."""

import pytest
from django.core.management import CommandError

from notifications.content.checks.problems import find_problems
from notifications.content.document import Document
from notifications.content.engine.rendering import Renderer
from notifications.content.models import Template
from notifications.content.services import drafts
from notifications.core.errors import Refused
from templates_admin.importing import html_files
from templates_admin.importing.word import conversion
from tests.content.documents import document
from tests.templates_admin.library import docx, html_file, press
from tests.templates_admin.pages import words
from tests.templates_admin.test_files import run


def as_document(email):
    content = document(email.body, html=email.html).model_dump(mode="json")
    return Document.parse(content | {"contract": email.contract, "samples": {"Typical": email.sample}})


def text_of(email, data=None):
    renderer = Renderer(as_document(email))
    assert find_problems(renderer.document) == []
    renderer.contract.check(data := email.sample if data is None else data)
    return renderer.render("email", data, locale="en", zone="UTC")["text"].strip()


def listed(notes):
    return [f"{each.place}: {each.message}" for each in notes]


@pytest.mark.parametrize(
    ("source", "data", "shown"),
    [
        ("{{ user.name }}", {"user": {"name": "A & B"}}, "A & B"),
        ("{{#if paid}}Yes{{else}}No{{/if}}", {"paid": ""}, "No"),
        ("{{#if paid}}Yes{{else}}No{{/if}}", {"paid": 0}, "No"),
        ("{{#if a}}A{{else if b}}B{{else}}C{{/if}}", {"b": True}, "B"),
        ("{{#unless paid}}Due{{/unless}}", {}, "Due"),
        (
            "{{#each items}}{{@index}}{{name}}{{../sep}}{{/each}}",
            {"items": [{"name": "a"}], "sep": ";"},
            "0a;",
        ),
        ("{{#each items}}{{this}}{{else}}None{{/each}}", {"items": []}, "None"),
        ("{{#each items as |one|}}{{one.sum}}{{/each}}", {"items": [{"sum": 5}]}, "5"),
        ("{{#with firm}}{{name}}{{/with}}", {"firm": {"name": "F"}}, "F"),
        ("{{#firm}}{{.}}{{/firm}}{{^firm}}Private{{/firm}}", {}, "Private"),
        ("{{!-- {{no}} --}}100{% off", {}, "100{% off"),
    ],
)
def test_handlebars_keeps_its_meaning(source, data, shown):
    email = html_files.convert(f"<p>Say: {source}</p>".encode())
    assert (email.report.to_dos, text_of(email, data)) == ([], f"Say: {shown}")


@pytest.mark.parametrize(
    "source",
    [
        "{{> footer}}",
        "{{upper name}}",
        "{{#if a}}",
        "{{/each}}",
        "%recipient.name%",
        '<p style="color:{{c}}">',
    ],
)
def test_what_cannot_be_converted_is_listed_by_line_and_stops_the_submission(source):
    email = html_files.convert(f"<p>One</p>\n\n{source}".encode())
    assert [each.place for each in email.report.to_dos] == ["line 3"]
    assert 3 in [each.line for each in find_problems(as_document(email)) if each.message.startswith("To do")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_html_is_read_in_the_character_set_that_it_names(encoding):
    named = "iso-8859-1" if encoding == "cp1252" else "utf-8"
    assert (
        text_of(html_files.convert(f'<meta charset="{named}">\r\n<p>Gebühr: 5 €</p>'.encode(encoding)))
        == "Gebühr: 5 €"
    )


def r(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*runs, level=None, style=""):
    numbered = "" if level is None else f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
    styled = style and f'<w:pStyle w:val="{style}"/>'
    content = "".join(each if each.startswith("<") else r(each) for each in runs)
    return f"<w:p><w:pPr>{styled}{numbered}</w:pPr>{content}</w:p>"


def field(instruction, shown):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{each}"/></w:r>' for each in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{r(shown)}{end}"


def row(*cells):
    return f"<w:tr>{''.join(f'<w:tc>{p(each)}</w:tc>' for each in cells)}</w:tr>"


def test_a_word_letter_keeps_its_numbers_fields_table_notes_and_footer():
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for level, start, kind, text in ((0, 4, "decimal", "%1."), (1, 1, "lowerLetter", "(%2)"))
    )
    body = [
        p("New fees", style="Heading1"),
        p("Dear ", field(' MERGEFIELD "First name" \\* MERGEFORMAT', "«First name»"), ","),
        p(
            "Pay ",
            r("{{ amo", "<w:b/>"),
            "unt }} ",
            '<w:hyperlink r:id="link0">',
            r("here"),
            "</w:hyperlink>",
        ),
        p("You may object", '<w:r><w:footnoteReference w:id="2"/></w:r>', level=0),
        p("in writing", level=1),
        p("Or leave", level=0),
        f"<w:tbl>{row('Plan', 'Fee')}{row('A | B', '5')}</w:tbl>",
        '<w:sectPr><w:footerReference r:id="footer"/></w:sectPr>',
    ]
    email = conversion.convert(
        docx(
            "".join(body),
            links=["https://example.com/pay now"],
            numbering=f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
            '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
            footnotes=f'<w:footnote w:id="2">{p(" At no cost.")}</w:footnote>',
            footer=p("Example Ltd"),
        )
    )
    assert email.report.to_dos == []
    assert email.body.startswith("# New fees\n\nDear {{ First_name }},\n\nPay **{{ amount }}** [here](")
    assert text_of(email, {"First_name": "Reader", "amount": "5"}).split("\n\n")[2:] == [
        "Pay 5 here (https://example.com/pay%20now)",
        "4. You may object [1]\n   (a) in writing\n5. Or leave",
        "Plan | Fee\nA | B | 5",
        "Example Ltd",
        "[1] At no cost.",
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "*not italics*",
        "# 5",
        "- 3",
        "1. May",
        "a\\*b",
        "[a](b)",
        "&amp;copy;",
        "__x__",
        "{% x %} *y*",
        "---",
        "2*3*4",
    ],
)
def test_what_was_typed_in_word_arrives_as_typed(typed):
    assert text_of(conversion.convert(docx(p(typed)))) == typed.replace("&amp;", "&")


def test_what_word_holds_beside_its_words_is_listed_by_paragraph():
    body = [
        p("One", "<w:del><w:r><w:delText>gone</w:delText></w:r></w:del>", r("secret", "<w:vanish/>")),
        p(field('IF 1 = 1 "a" "b"', "a")),
        p("Sum", "<m:oMath><m:r><w:rPr/><m:t>x+1</m:t></m:r></m:oMath>", r("old", "<w:strike/>")),
    ]
    email = conversion.convert(docx("".join(body)))
    assert sorted(listed(email.report.to_dos)) == [
        """paragraph 2: Word's field IF 1 = 1 "a" "b" has no equivalent. It showed: a""",
        "paragraph 3: An equation cannot be converted. x+1",
        "paragraph 3: This was struck through: old",
    ]
    assert listed(email.report.notes) == [
        "paragraph 1: A tracked deletion is taken as accepted: gone",
        "paragraph 1: Hidden text is left out: secret",
    ]
    assert email.body.startswith("One\n\n[[To do, paragraph 2")


@pytest.mark.parametrize("content", [b"", b"text", docx(p("One"))[:200], docx("<w:p>")])
def test_a_damaged_word_file_is_refused(content):
    with pytest.raises(Refused, match="no Word document"):
        conversion.convert(content)


def test_the_console_makes_a_draft_and_lists_what_is_left_to_do(author):
    page = press(author, "/new-template/import/", "Import", file=html_file())
    assert "Line 1: {{> footer}} is a partial" in words(page)
    assert "Mend these first" in words(author.get("/templates/fee-change/submit/"))
    assert "already has an email in English" in words(
        press(author, "/new-template/import/", "Import", file=html_file())
    )


def test_the_command_adds_a_language_and_leaves_known_fields_alone(world, tmp_path):
    before = Template.objects.get(key="payout-hold").released.document
    (path := tmp_path / "hold.docx").write_bytes(docx(p("{{name}} {{amount}} {{iban}}")))
    assert "New data fields: iban" in run("import", path, "--key", "payout-hold", "--language", "German")
    draft, _ = drafts.working_copy(Template.objects.get(key="payout-hold"))
    assert draft.fields == before.fields | {"iban": {"type": "string"}}
    assert list(draft.wording) == ["en", "de"]
    with pytest.raises(CommandError, match="No such file"):
        run("import", tmp_path / "none.html")
