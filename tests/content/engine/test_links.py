import re
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notifications.content.engine.rendering import Renderer, RenderError
from tests.content.documents import document
from tests.content.engine.support import Page, email, problems, refusal, text

LINKS = [
    "https://example.com/{{ v }}/x?q={{ v }}&z=1",
    "https://example.com/{{ v | url_encode }}/x?q={{ v | escape | url_encode | strip }}&z=1",
    "{{ base }}/{{ v }}/x?q={{ v }}&z=1",
    "{{ captured }}",
    "https://example.com/{{ encoded }}/x?{{ query }}",
    "{{ 'https://example.com/' | append: encoded | append: '/x?' | append: query }}",
]
START = (
    "{% capture captured %}https://example.com/{{ v }}/x?q={{ v }}&z=1{% endcapture %}"
    "{% capture encoded %}{{ v | url_encode }}{% endcapture %}"
    "{% assign query = encoded | prepend: 'q=' | append: '&z=1' %}"
)


@pytest.mark.parametrize("link", LINKS)
@settings(max_examples=20)
@given(st.lists(st.sampled_from([*" &#?/+%=ü語<\"')*", "%20", "&amp;"]), max_size=6))
def test_the_site_reads_the_value(link, pieces):
    value = f"a{''.join(pieces)}z"
    data = {"v": value, "base": "https://example.com"}
    marked, written = (email(START + body, data) for body in (f"[Pay]({link})", f"Pay at {link} now"))
    own = email("x", data, html=f'{START}<a href="{link}">Pay</a>')
    sms = Renderer(document(sms=f"{START}Pay: {link}")).render("sms", data, locale="", zone="UTC")
    for sent in (
        *Page(marked["html"]).links,
        *Page(own["html"]).links,
        marked["text"][len("Pay (") : -len(")\n")],
        *(
            re.search(r"https\S+", each)[0]
            for each in (written["text"], Page(written["html"]).text, sms["text"])
        ),
    ):
        url = urlsplit(sent)
        assert [unquote(step) for step in url.path.split("/")] == ["", value, "x"]
        assert parse_qs(url.query) == {"q": [value], "z": ["1"]}


@pytest.mark.parametrize("link", LINKS)
def test_each_of_those_ways_passes_the_check(link):
    assert problems(f"{START}[Pay]({link})", {"v": "a", "base": "https://example.com"}) == []


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ("[a]({{ url }})", "a (https://example.com/a%20b?c=1&d=ü)"),
        ("[a]({{ url }}&e={{ name }})", "a (https://example.com/a%20b?c=1&d=ü&e=A%20%26%20B)"),
        (
            "https://example.org/?next={{ url }}",
            "https://example.org/?next=https%3A%2F%2Fexample.com%2Fa%2520b%3Fc%3D1%26d%3D%C3%BC",
        ),
        ("[a](https://example.com{{ path }})", "a (https://example.com/a/b?c=1)"),
        ("[a](mailto:{{ to }}?subject={{ name }})", "a (mailto:a+b@example.com?subject=A%20%26%20B)"),
        ("[a](tel:{{ phone }})", "a (tel:+12025550100)"),
        ("example.com/pay/{{ name }}", "example.com/pay/A%20%26%20B"),
        ("{{ name }}/{{ name }} Tel:{{ phone }}", "A & B/A & B Tel:+1 202 555 0100"),
        ("https://example.com/をご覧ください{{ name }}", "https://example.com/をご覧くださいA & B"),
    ],
)
def test_only_what_is_a_part_of_a_link_is_encoded(body, sent):
    data = {"url": "https://example.com/a%20b?c=1&d=ü", "name": "A & B", "path": "/a/b?c=1"}
    assert text(body, data | {"to": "a+b@example.com", "phone": "+1 202 555 0100"}) == sent


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ("{{ name }} [a]({{ url }}?n={{ name }})", "url"),
        ("{% for r in rows %}[a]({{ r.url }}){% endfor %}", "rows"),
    ],
)
def test_a_link_with_a_space_names_its_own_field(body, field):
    data = {
        "name": "A long name with spaces",
        "url": "https://a.example/b c",
        "rows": [{"url": "https://d e"}],
    }
    with pytest.raises(RenderError) as refused:
        email(body, data)
    assert refused.value.field == f"data.{field}"


@pytest.mark.parametrize(
    "target",
    [
        *(
            "htps://example.com",
            "/terms",
            "https://example.com/New Terms.pdf",
            "www.example.com",
            "",
            "https://",
        ),
        *(
            "https:/example.com",
            "https://example,com",
            "https://https://example.com",
            "mailto:example.com",
            "tel:",
        ),
        *("help@example.com", "javascript:void(0)", "/terms/{{ name }}"),
    ],
)
def test_a_dead_link_is_refused(target):
    for body in ("a\n[b](T)", "a\n![b](T)", "a\n{% if name == 'rare' %}[b](T){% endif %}"):
        assert {line for line, _ in problems(body.replace("T", target))} == {2}
    assert {line for line, _ in problems(html=f'<p>\n<a href="{target}">b</a>')} == {2}
    assert {line for line, _ in problems(layout=f'{{{{ content }}}}\n<a href="{target}">b</a>')} == {2}


def test_so_is_a_mistyped_link_in_a_text_message():
    assert "htps://" in refusal(sms="Pay at htps://example.com")[1]


def test_live_links_pass():
    assert problems("[a](tel:{{ phone | prepend: '+' }})", {"phone": "1 202 555 0100"}) == []
    body = "[a](https://bücher.example:8443/a_(b)?c=1&amp;d#e) [b](<https://example.com/a b>) [c](tel:+1-202-555-0100)"
    assert (
        problems(
            body, html='<a href="#top">a</a> <a name="top"></a> <a href="mailto:a@example.com?subject=b">'
        )
        == []
    )


@pytest.mark.parametrize(
    "body",
    [
        "{% assign url = 'https://example.com/?q=' | append: name %}\n[a]({{ url }})",
        "{% capture query %}q={{ name }}{% endcapture %}\n[a](https://example.com/?{{ query }})",
    ],
)
def test_data_that_is_joined_into_a_link_unencoded_is_refused(body):
    line, message = refusal(body)
    assert line == 2
    assert "url_encode" in message


def test_captured_html_is_not_escaped_again():
    own = "{% capture c %}<b>{{ name }}</b> &amp; co{% endcapture %}{{ c }}"
    assert email("x", {"name": "A & <B>"}, html=own)["html"] == "<b>A &amp; &lt;B&gt;</b> &amp; co"
    assert "shown as code" in refusal(html=own.replace("{{ c }}", "{{ c | strip }}"))[1]
    assert "shown as code" in refusal(html="{{ name | default: '&mdash;' }}")[1]


@pytest.mark.parametrize("start", ["条款/", "a/(b)/", "?filter[id]=", "?名前="])
def test_a_written_out_link_goes_on_after_brackets_and_other_scripts(start):
    link = f"https://example.com/{start}"
    assert text(link + "{{ v }}", {"v": "a b&c"}) == f"{link}a%20b%26c"


def test_words_that_follow_a_link_without_a_space_are_not_part_of_it():
    assert text("https://example.com/请在{{ v }}", {"v": "a b"}) == "https://example.com/请在a b"
