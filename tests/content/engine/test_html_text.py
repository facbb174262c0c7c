import pytest

from notifications.content.engine.html_text import to_text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<h1>A &amp; B</h1><p>One\n  two<br>thr<b>ee</b></p>", "A & B\n\nOne two\nthree"),
        ('<a href="https://example.com/a"> <b>Pay</b> </a>now', "Pay (https://example.com/a) now"),
        ('<a href="mailto:a@example.com">a@example.com</a> <a href="#top">Top</a>', "a@example.com Top"),
        (
            '<a href="https://example.com"><img src="x" alt="Logo"></a><img src="y">',
            "Logo (https://example.com)",
        ),
        ("<table><tr><th>A<th>B<th>C<tr><td><p>1</p><td><td>3</table>", "A | B | C\n\n1 | | 3"),
        ("<table><tr><td><p>1</p><p>2</p><td align=right>3</table>", "1\n\n2\n\n3"),
        ("<ol start=4><li>a<li value=7>b</ol>", " 4. a\n 7. b"),
        ("<style>/* a */ .pre, b {display:none}</style><span class='x pre'>a</span>b", "b"),
        ("<style>@media (max-width:1px) {.wide {display:none}}</style><p class=wide>a</p>", "a"),
        ("<p style='max-height:0;overflow:hidden'>a</p><p style='opacity:0.5;font-size:0'>b</p>", "b"),
        ("<!--[if mso]><p>a</p><![endif]--><!--[if !mso]><!--><p>b</p><!--<![endif]-->", "b"),
        (
            "<?xml version='1.0' encoding='latin-1'?><meta charset=latin-1><body>é</body></html> after",
            "é after",
        ),
    ],
)
def test_text_is_what_a_reader_sees(html, text):
    assert to_text(html) == text


def test_words_that_are_nested_too_deeply_are_never_dropped():
    assert to_text("<div>" * 200 + "deep") == "deep"
    with pytest.raises(RecursionError):
        to_text("<div>" * 5000 + "deep")
