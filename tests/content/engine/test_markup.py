import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.content.engine.support import Page, email, problems, refusal

NOT_MARKUP = [
    "4. Fees\n7. Period\n12. Disputes",
    "1. One\n1. One again\n3. Three\n2. Two",
    "1) One\n5) Five",
    "01. One\n02. Two",
    "2027. That is when it starts.",
    "14. März 2027",
    "* Excludes tax\n+ 5 EUR postage",
    "2*3*4 and 2**3**4 and x**2 + y**2",
    "(a+b)*c + (d)*(e)",
    "単価*数量*税率",
    "Fee*, tax** and duty***\n*Monthly\n**Yearly\n***Once, on import*s",
    "*Excludes tax\nTotal 5*",
    "Fee (*) and tax (*), duty (**) and toll (**)",
    "Card **** **** 1234, j**n@e**l.com, ***-**-1234, 12**34**56",
    "Dial *123*4# or *100#",
    "first_name_here, _file_name_ and https://example.com/_a_/b",
    "Name: ________ Date: __/__/____",
    "Signed\n\n____________",
    "***",
    "* * *",
    "`code` and ``more``\n```\nfenced\n```\n~~~\n~~struck~~",
    "C:\\Users\\new and \\\\server\\share\\\nnext",
    "Terms\n    (a) indented\n\n        (i) further",
    "AT&T, R&D; and ?a=1&copy=2",
    "<Name> <b>x</b> <Ref:12> <!-- note --> 1 < 2 > 0",
    "Example Ltd <help@example.com> <https://example.com/a%20b>",
    '[1]: https://example.com/law "The Act"\n\nSee [1] and [the Act][1].',
    "Title\n=====",
    "--\nSignature",
    "#1 and\n#\n-\n>",
    ">5 EUR\n>= 18 years\n>>> Note <<<",
    "\u3000全角の字下げ",
    "a | b",
]


@pytest.mark.parametrize("typed", NOT_MARKUP)
def test_what_is_not_markup_arrives_as_typed(typed):
    sent = email(typed)
    assert problems(typed) == []
    assert sent["text"] == typed + "\n"
    assert Page(sent["html"]).text.split() == typed.split()


@pytest.mark.parametrize(
    ("typed", "html", "text"),
    [
        ("**a** *b* _c_", "<strong>a</strong> <em>b</em> <em>c</em>", "a b c"),
        ("***a***, **b *c***", "<em><strong>a</strong></em>, <strong>b <em>c</em></strong>", "a, b c"),
        ("**Price*** (*net*)", "<strong>Price</strong>* (<em>net</em>)", "Price* (net)"),
        ("**5* hotel**", "<strong>5* hotel</strong>", "5* hotel"),
        ("**Note:**now **Konto**nummer", "<strong>Note:</strong>now <strong>Konto</strong>nummer", None),
        ("**Total:**5 **Article 5**(2)", "<strong>Total:</strong>5 <strong>Article 5</strong>(2)", None),
        ("これは**「重要」**です", "これは<strong>「重要」</strong>です", "これは「重要」です"),
        ("**a\nb**", "<strong>a<br />\nb</strong>", "a\nb"),
        ("**[a *b*](https://example.com)**", '<strong><a href="https://example.com">a <em>b</em></a>', None),
        ("## Item #", "<h2>Item #</h2>", "Item #"),
        ("Title\n---", "<p>Title</p>\n<hr />", "Title\n\n----------"),
        ("> a\n> b", "<blockquote>\n<p>a<br />\nb</p>", "> a\n> b"),
        ("3. a\n4. b", '<ol start="3">\n<li>a</li>', "3. a\n4. b"),
        ("- a\n  b\n    - c", "<li>a<br />\nb\n<ul>\n<li>c</li>", "- a\n  b\n  - c"),
        ("a\n  b", "a<br />\n&nbsp;&nbsp;b", "a\n  b"),
        ("![2*3\n`x`](https://example.com/a)", 'alt="2*3\n`x`"', "2*3\n`x` (https://example.com/a)"),
    ],
)
def test_markup(typed, html, text):
    sent = email(typed)
    assert problems(typed) == []
    assert html in sent["html"]
    assert text is None or sent["text"] == text + "\n"


@pytest.mark.parametrize(
    ("typed", "line", "words"),
    [
        ("a\nFish &amp; chips", 2, "in place of &amp;"),
        ("a\n\n- b\n  5\\* hotel", 4, "before * would be lost"),
        ("a\n__init__", 2, "Write bold as"),
        ('a\n[b](https://example.com "Title")', 2, "link's title"),
        ("a\n[](https://example.com)", 2, "no words"),
        ("a\nAct now![Terms](https://example.com)", 2, "makes an image"),
        ("a\n[b](https://example.com/a\\_b)", 2, "cannot hold a \\"),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n| 1 | 2 | 3 |", 4, "more cells"),
        ("| a | b |\n|---|---|\n| 1 \\| 2 |", 3, "before | would be lost"),
        ("| a | b |\n|---|\n| 1 | 2 |", 2, "for each column"),
        ("| a |\n|---|\n\n| 1 |", 4, "parts this row"),
        ("9. a\n\n010. b", 3, "lose its zero"),
        ("{% comment %}\n\n{% endcomment %}{% for i in (1..3) -%}\n\na\n{% endfor %}\n&copy;", 7, "&copy;"),
        ("{% case name %}\nlost\n{% when 'a' %}b{% endcase %}x", 2, "never be sent"),
        ("{% if name %}a{% else %}b{% else %}\nlost{% endif %}", 2, "never be sent"),
        ("{% if name %}a\n{% else if name %}b{% endif %}", 2, "Write elsif"),
    ],
)
def test_what_would_not_arrive_is_refused_with_its_line(typed, line, words):
    found = refusal(typed)
    assert found[0] == line
    assert words in found[1]


def test_quoted_text_is_never_markup():
    typed = '{{ "&amp;" }} {{ "__" }}init{{ "__" }} {{ "\\*" }} {{ "*a*" }}'
    assert problems(typed) == []
    assert Page(email(typed)["html"]).text == "&amp; __init__ \\* *a*\n"


def test_released_wording_loses_no_cell_or_title():
    sent = email('| a |\n|---|\n| 1 | 2 |\n\n[b](https://example.com "Title")')
    assert sent["text"] == 'a\n1 | 2\n\nb (https://example.com "Title")\n'


_PIECES = [
    *"*_`\\#-+>|[]()!<&;:=~.\"'", "**", "***", "__", "---", "===", "```", "&amp;", "&#35;", "    ", " ", " ", " ",
    "\n", "\n", "\n\n", "\n- ", "\n> ", "\n## ", "\n4. ", "\n12. ", "\n07. ", "\n3) ", "\n2027. ", "\n[1]: ",
    "a", "Zoë", "5", "語", " *a* ", " **b** ", "](https://x.example)", '](https://x.example "t")',
    " [a", " ![a", "<https://y.example>", "\n\n| a | b |\n|---|---|\n",
]  # fmt: skip
# The characters that each element is typed with, where their number is fixed, and where it is not.
_COUNTED = {"em": "**", "strong": "****", "img": "!", **{f"h{n}": "#" * n for n in range(1, 7)}}
_UNCOUNTED = {"blockquote": ">", "ul": "-", "hr": "-", "table": "|-:"}


def _visible(text, without):
    return re.sub(rf"[\s{re.escape(without)}]", "", text).replace("_", "*")


@settings(max_examples=1200)
@given(st.lists(st.sampled_from(_PIECES), max_size=14).map(lambda pieces: "Dear" + "".join(pieces)))
def test_every_character_arrives_in_both_parts_or_the_check_names_its_line(typed):
    if found := problems(typed):
        assert all(1 <= line <= typed.count("\n") + 1 for line, _ in found)
        return
    sent = email(typed)
    page = Page(sent["html"])
    links = page.links.count("https://x.example")
    markup = "".join(_COUNTED.get(tag, "") * count for tag, count in page.tags.items()) + "[]()" * links
    loose = "".join(_UNCOUNTED.get(tag, "") for tag in page.tags)
    words = typed.replace("(https://x.example)", "()")
    assert sent["text"].count("https://x.example") == typed.count("https://x.example")
    for part in (page.text, sent["text"].replace("(https://x.example)", "")):
        shown = part.replace("(https://x.example)", "()")
        unlinked = "()" * (typed.count("(https://x.example)") - links - part.count("(https://x.example)"))
        assert sorted(_visible(shown + markup + unlinked, loose)) == sorted(_visible(words, loose))
        assert _visible(shown, loose + "*_#![]()") == _visible(words, loose + "*_#![]()")


ROWS = {"rows": [{"name": "a", "on": True}, {"name": "b", "on": False}, {"name": "c", "on": True}]}


@pytest.mark.parametrize(
    "loop",
    [
        "{% for row in rows %}\n{% if row.on %}\nLINE\n{% endif %}\n{% endfor %}",
        "  {% for row in rows %}  \n    {% assign on = row.on %}{% if on %}\nLINE\n    {% endif %}\n  {% endfor %}",
        "{% for row in rows %}\n{% if row.on %}LINE{% endif %}\n{% endfor %}",
        "{% for row in rows %}\n{% comment %}\nx\n{% endcomment %}\n{% unless row.on %}\n{% continue %}\n"
        "{% endunless %}\nLINE\n{% endfor %}",
    ],
)
@pytest.mark.parametrize(
    ("line", "start", "tag"),
    [
        ("| {} | 1 |", "| Name | Sum |\n|---|---|\n", "td"),
        ("{} | 1", "Name | Sum\n---|---\n", "td"),
        ("- {}", "", "li"),
    ],
)
def test_tags_on_their_own_lines_leave_tables_and_lists_whole(loop, line, start, tag):
    body = start + loop.replace("LINE", line.format("{{ row.name }}")) + "\n" + line.format("z")
    page = Page(email(body, ROWS)["html"])
    assert problems(body, ROWS) == []
    assert (page.tags[tag], page.tags["p"]) == (6 if tag == "td" else 3, 0)
    assert re.findall(r"\b[a-z]\b", page.text) == ["a", "c", "z"]


def test_nor_do_they_part_items_that_the_loop_numbers():
    body = "{% for row in rows %}\n{{ forloop.index }}. {{ row.name }}\n{% endfor %}"
    assert email(body, ROWS)["text"] == "1. a\n2. b\n3. c\n"


def test_a_tag_on_its_own_line_still_parts_paragraphs():
    body = "| a |\n|---|\n{% for row in rows %}\n| b |\n{% endfor %}\nTotal\n{% if rows %}\nEnd\n{% endif %}"
    assert email(body, ROWS)["text"] == "a\nb\nb\nb\n\nTotal\n\nEnd\n"


@pytest.mark.parametrize(
    ("typed", "sent", "lists"),
    [
        ("1. A\n  1. x\n    - y\n  2. z\n2. B", "1. A\n   1. x\n      - y\n   2. z\n2. B", 3),
        ("10. A\n   - x\n     more\n11. B", "10. A\n    - x\n      more\n11. B", 2),
        (" 9. A\n10. B", "9. A\n10. B", 1),
        ("    - a\n    - b", "- a\n- b", 1),
        ("Bring:\n  - a\n  - b", "Bring:\n\n- a\n- b", 1),
        ("4.1 Fees:\n- a\n- b\n4.2 Term", "4.1 Fees:\n\n- a\n- b\n\n4.2 Term", 1),
        ("(a) Fees\n  1. x\n  2. y\n(b) Term", "(a) Fees\n  1. x\n  2. y\n(b) Term", 0),
        ("Terms:\n3. Fees\n   1. x\n4. Term", "Terms:\n3. Fees\n   1. x\n4. Term", 0),
    ],
)
def test_a_clause_stays_at_its_level(typed, sent, lists):
    mail = email(typed)
    tags = Page(mail["html"]).tags
    assert (mail["text"], tags["ol"] + tags["ul"]) == (f"{sent}\n", lists)
    assert problems(typed) == []


def test_a_line_without_a_bar_is_no_row():
    mail = email("| A | B |\n|---|---|\n{%- for i in (1..2) %}\n| {{ i }} | x |\n{%- endfor %}\nThanks")
    assert mail["text"] == "A | B\n1 | x\n2 | x\n\nThanks\n"
    assert Page(mail["html"]).tags["tr"] == 3


def test_rows_that_tags_run_together_are_refused():
    line, message = refusal("| A | B |\n|---|---|\n{%- for i in (1..2) -%}\n| {{ i }} | x |\n{%- endfor -%}")
    assert line == 2
    assert "-%}" in message


@pytest.mark.parametrize("typed", ["Section 5[a](ii)", "[sic](see above)"])
def test_brackets_that_are_no_link_can_be_written_as_the_refusal_says(typed):
    assert 'write it as {{ "(" }}' in refusal(typed)[1]
    mended = typed.replace("](", ']{{ "(" }}')
    assert (problems(mended), email(mended)["text"]) == ([], f"{typed}\n")
