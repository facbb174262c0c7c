import html
import itertools
from datetime import UTC, datetime

import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from notifications.content.engine import filters, skeleton
from notifications.content.engine.rendering import Renderer, RenderError
from notifications.content.policy import QuietHours
from tests.content.documents import document

AWKWARD = [
    "**bold** _x_",
    "[a](https://example.org)",
    "<b>&amp;</b>",
    "{{ name }} {% if %}",
    "{0} {{",
    "# a | b",
    "\"'",
]


def render(body, data, channel="email", *, locale="", zone="UTC", **parts):
    return Renderer(document(body, **parts)).render(channel, data, locale=locale, zone=zone)


@pytest.mark.parametrize("value", AWKWARD)
@pytest.mark.parametrize(
    "source", ["{{ name }}", "{{ name | escape }}", "{% capture c %}{{ name }}{% endcapture %}{{ c }}"]
)
def test_data_is_literal_text_and_escaped_once(value, source):
    parts = {"subject": source, "sms": source, "layout": "{{ content }}"}
    email = render(source, {"name": value}, **parts)
    assert (email["subject"], email["text"]) == (value, value + "\n")
    assert email["html"] == f"<p>{html.escape(value)}</p>\n"
    assert render(source, {"name": value}, "sms", **parts) == {"text": value}
    assert (
        render(source, {"name": value}, html=f"<td>{source}</td>")["html"] == f"<td>{html.escape(value)}</td>"
    )


@given(st.text())
def test_no_data_changes_the_markup(value):
    email = render("**{{ name }}**", {"name": value}, layout="{{ content }}")
    assert email["html"].replace("<br>", "") == f"<p><strong>{html.escape(value)}</strong></p>\n"
    assert email["text"] == value + "\n"


@pytest.mark.parametrize(
    "parts", [{"body": "[Pay]({{ url }})"}, {"body": "Pay", "html": '<a href="{{ url }}">Pay</a>'}]
)
def test_data_in_a_link_must_make_a_web_address(parts):
    assert (
        'href="https://example.com/?a=1&amp;b=2"'
        in render(data={"url": "https://example.com/?a=1&b=2"}, **parts)["html"]
    )
    with pytest.raises(RenderError) as refusal:
        render(data={"url": "javascript:void(0)"}, **parts)
    assert refusal.value.field == "data.url"


@pytest.mark.parametrize(
    "markup",
    [
        "<a href={{ name }}>",
        '<p style="{{ name }}">',
        "<style>{{ name }}</style>",
        "<!-- {{ name }} -->",
        "<{{ name }}>",
    ],
)
def test_own_html_takes_data_only_where_escaping_suffices(markup):
    with pytest.raises(RenderError, match="Data can stand in text") as refusal:
        render("x", {"name": "y"}, html=f"<p>{{{{ name }}}}</p>\n{markup}")
    assert refusal.value.line == 2


@pytest.mark.parametrize("source", ["fee | plus: 1", "1 | minus: fee", "fee | round: 2", "fee | abs"])
@pytest.mark.parametrize("data", [{}, {"fee": None}, {"fee": "1,250.50"}])
def test_arithmetic_takes_nothing_for_zero(source, data):
    with pytest.raises(RenderError) as refusal:
        render(f"{{{{ {source} }}}}", data)
    assert refusal.value.field == "data.fee"


@pytest.mark.parametrize("fees", [None, [{"due": 1}, {}], [{"due": "1,250.50"}], [1]])
def test_a_sum_takes_nothing_for_zero(fees):
    assert render("{{ fees | sum: 'due' }}", {"fees": [{"due": 0.1}, {"due": "0.2"}]})["text"] == "0.3\n"
    with pytest.raises(RenderError) as refusal:
        render("{{ fees | sum: 'due' }}", {"fees": fees})
    assert refusal.value.field == "data.fees"


@pytest.mark.parametrize("data", [{}, {"why": None}, {"why": ""}, {"why": " "}, {"why": "Fraud"}])
def test_nothing_is_blank(data):
    text = render("{% if why != blank %}given{% endif %}{% if blank == why %}blank{% endif %}", data)["text"]
    assert text == ("given\n" if data.get("why") == "Fraud" else "blank\n")


def test_a_list_too_deep_to_show_whole_is_refused():
    def nested(levels):
        return "\n".join(f"{'  ' * level}- item {level}" for level in range(levels))

    assert "item 7" in render(nested(8), {})["text"]
    with pytest.raises(RenderError, match="nested too deeply"):
        render(nested(10), {})


def test_arithmetic_takes_numbers_as_text_and_defaults():
    assert (
        render("{{ a | default: 0 | plus: b | minus: c }}", {"b": "1250.50", "c": 0.25})["text"]
        == "1250.25\n"
    )


@pytest.mark.parametrize(
    ("source", "data"),
    [
        ("{{ wrong | money: name }}", {}),
        ("[Pay]({{ wrong }})", {"wrong": ""}),
        ("{{ name }} [Pay]({{ wrong }})", {"wrong": "example.com/EUR"}),
        ("{{ wrong[secret] }}", {"wrong": {}}),
        ("{{ wrong | uniq: 'id' }}", {"wrong": ["Private"]}),
    ],
)
def test_a_refusal_names_the_field_at_fault_and_no_value(source, data):
    with pytest.raises(RenderError) as refusal:
        render(source, {"name": "EUR", "secret": "Private", **data})
    assert refusal.value.field == "data.wrong"
    assert "Private" not in refusal.value.message


def test_a_line_break_cannot_reach_the_subject():
    with pytest.raises(RenderError) as refusal:
        render("x", {"name": "a\r\nb"}, subject="{{ name }}")
    assert refusal.value.field == "data.name"


@pytest.mark.parametrize(
    "source",
    [
        "{% for i in (1..1000000000000) reversed %}{% endfor %}",
        "{% for i in (1..200) %}{% for j in (1..200) %}{% endfor %}{% endfor %}",
        "{% assign r = (1..1000000000000) %}{{ r | join }}",
        "{% case 1 %}{% when 1 %}{{ name | default: (-1000000000000..1) }}{% endcase %}",
        "{% if false %}{% elsif (1..1000000000000) contains 'a' %}{% endif %}",
        "{% for i in (1..9000) %}{{ name }}{% endfor %}",
        "{{ name" + " | replace: 'a', name" * 9 + " | size }}",
        "{% assign s = name %}{% for i in (1..99) %}{% assign s = s | append: s %}{% endfor %}",
        "{% assign s = name %}{% for i in (1..99) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}",
        "{% assign s = name | split: '' %}{% for i in (1..99) %}{% assign s = s | concat: s %}{% endfor %}",
        "{% assign n = 9 %}{% for i in (1..99) %}{% assign n = n | times: n %}{% endfor %}",
        "{% for i in (1..10000) %}" + "{% if i %}{% endif %}" * 5000 + "{% endfor %}",
        "{% if name %}" * 2000 + "{% endif %}" * 2000,
        "> " * 1500 + "a",
        "{% include 'other' %}",
        "{% if name %}{% break %}{% endif %}",
    ],
    ids=lambda source: source[:60],
)
def test_runaway_wording_is_refused(source):
    with pytest.raises(RenderError):
        render(source, {"name": "a" * 1000})


def test_a_long_table_of_real_rows_is_rendered():
    rows = [{"amount": n} for n in range(1000)]
    email = render("{% for row in rows %}\n- {{ row.amount | money: 'EUR' }}{% endfor %}", {"rows": rows})
    assert email["html"].count("<li>") == 1000


@pytest.mark.parametrize(
    ("wanted", "got", "text"),
    [("es-MX", "es", "es $1,250.50"), ("es", "es", "es 1.250,50\xa0MXN"), ("fr", "en", "en MX$1,250.50")],
)
def test_a_locale_falls_back_and_keeps_its_formats(wanted, got, text):
    wording = {each: {"sms": {"body": each + " {{ amount | money: 'MXN' }}"}} for each in ("en", "es")}
    renderer = Renderer(document(wording=wording))
    assert renderer.document.locale_for(wanted) == got
    assert renderer.render("sms", {"amount": 1250.5}, locale=wanted, zone="UTC") == {"text": text}


@pytest.mark.parametrize("locale", ["en", "de-CH", "nl", "ar", "he", "hi", "ja"])
def test_money_is_written_as_babel_writes_it(locale):
    template = skeleton.ENVIRONMENT.from_string("{{ amount | money: code }}")
    for code, amount in itertools.product(["EUR", "JPY", "KWD", "CHF"], ["1234567.7", "-3", "0.1234"]):
        variables = {"amount": amount, "code": code, filters.LOCALE: locale}
        written = skeleton.run(template, variables).values
        babels = format_currency(amount, code, locale=locale.replace("-", "_"))
        assert written == [babels]


@pytest.mark.parametrize("name", ["partial", "template", "now", "today"])
def test_data_may_have_a_name_that_liquid_uses(name):
    assert render(f"Refund: {{{{ {name} }}}}", {name: "half"})["text"] == "Refund: half\n"


def test_times_are_in_the_recipients_zone_and_need_an_offset():
    source = "{{ at | date: 'd MMMM' }}, {{ at | time: 'HH:mm' }}"
    assert (
        render(source, {"at": "2027-03-02T01:00:00Z"}, zone="America/Los_Angeles")["text"]
        == "1 March, 17:00\n"
    )
    with pytest.raises(RenderError, match="offset") as refusal:
        render(source, {"at": "2027-03-02T01:00:00"})
    assert refusal.value.field == "data.at"


@pytest.mark.parametrize(("day", "hour"), [(27, 7), (28, 6)])
def test_quiet_hours_end_by_the_local_clock(day, hour):
    night = datetime(2027, 3, day, 0, tzinfo=UTC)
    assert QuietHours(start="21:00", end="08:00").first_allowed(night, "Europe/Berlin") == night.replace(
        hour=hour
    )
