from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notifications.content.engine.rendering import RenderError
from tests.content.engine.support import problems, refusal, text

DATA = {"cents": 1299, "fee": 2.675, "tiny": 0.00001, "parts": 3, "amounts": [0.1, 0.2, "0.40"]}


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ('{{ cents | divided_by: 100 | money: "EUR" }}', "€12.99"),
        ('{{ cents | divided_by: 100 | times: 2 | plus: 1 | abs | default: 0 | money: "EUR" }}', "€26.98"),
        (
            '{% assign a = cents | divided_by: 100 %}{% assign b = 20 | minus: a %}{{ b | money: "EUR" }}',
            "€7.01",
        ),
        ('{{ 25.0 | divided_by: 3 | money: "EUR" }}', "€8.33"),
        ('{{ 1 | divided_by: parts | times: 0.015 | money: "EUR" }}', "€0.01"),
        ('{% assign a = 1 | divided_by: 4 %}{{ 1 | divided_by: a | money: "EUR" }}', "€4.00"),
        ('{{ cents | divided_by: 100 | floor | money: "EUR" }}', "€12.00"),
        (
            '{{ fee | money: "EUR" }} {{ 2.5 | money: "JPY" }} {{ 1.0005 | money: "KWD" }}',
            "€2.68 ¥3 KWD1.001",
        ),
        ('{{ -0.004 | money: "EUR" }} {{ -0.005 | money: "EUR" }}', "€0.00 -€0.01"),
        (
            "{{ 2.5 | round }} {{ -2.5 | round }} {{ fee | round: 2 }} {{ 1250 | round: -2 }}",
            "3 -3 2.68 1300",
        ),
        (
            "{{ 7 | divided_by: 2 | floor }} {{ 7 | divided_by: 2 | ceil }} {{ 7 | divided_by: 2 | round: 2 }}",
            "3 4 3.5",
        ),
        ("{{ cents | divided_by: 100.0 }} {{ 0.3 | divided_by: 0.1 | floor }}", "12.99 3"),
        ("{{ cents | times: 1.0 | divided_by: 100 | number }}", "12.99"),
        (
            "{{ 1.1 | times: 3 }} {{ 2.5 | times: 2 }} {{ 5.5 | modulo: 0.2 }} {{ amounts | sum }}",
            "3.3 5.0 0.1 0.7",
        ),
        ("{{ tiny }} {{ tiny | times: 2 }} {{ 10.0 | divided_by: 3 }}", "0.00001 0.00002 3.33333333333333"),
        ("{% assign a = 0.1 | plus: 0.2 %}{% if a == 0.3 and a <= 0.3 %}same{% endif %}", "same"),
        ('{{ "12345678901234567.89" | plus: 0.01 | money: "EUR" }}', "€12,345,678,901,234,567.90"),
        ("{% assign a = cents | divided_by: 100 %}{% assign a = a | floor %}{{ a }}", "12"),
        (
            "{% assign a = 1000 %}{% for i in (1..360) %}{% assign a = a | times: 1.004167 %}{% endfor %}"
            '{{ a | money: "EUR" }}',
            f"€{1000 * Decimal('1.004167') ** 360:,.2f}",
        ),
    ],
)
def test_arithmetic_is_decimal_and_rounds_half_up(source, shown):
    assert problems(source, DATA) == []
    assert text(source, DATA) == shown


@given(st.integers(-(10**12), 10**12), st.integers(1, 1000))
def test_a_division_that_feeds_money_is_exact(cents, parts):
    shown = text("{{ a | divided_by: b | divided_by: 100 | money: 'EUR' }}", {"a": cents, "b": parts})
    exact = (Decimal(cents) / parts / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    assert Decimal(shown.replace("€", "").replace(",", "")) == exact


@pytest.mark.parametrize(
    "source",
    [
        "{{ cents | divided_by: 100 }}",
        "{{ cents | divided_by: parts | plus: 0.5 | number }}",
        "{% assign a = cents | divided_by: 100 %}\n{{ a | money: 'EUR' }} {{ a }}",
        "{% assign a = cents | divided_by: 100 %}\n{% if a > 12 %}x{% endif %}",
        "{% capture a %}{{ cents | divided_by: 100 }}{% endcapture %}\n{{ a | money: 'EUR' }}",
        "{{ cents | divided_by: 100 | append: '' | money: 'EUR' }}",
        "{% assign a = cents | divided_by: 7 %}{% if parts %}{% assign a = 1 %}{% endif %}\n{{ a }}",
        "{% assign a = 0 %}{% for i in (1..2) %}{{ a }}{% assign a = cents | divided_by: 7 %}{% endfor %}",
        "{% if parts == 99 %}{{ cents | divided_by: 7 }}{% endif %}",
    ],
)
def test_elsewhere_the_check_asks_about_the_remainder(source):
    line, message = refusal(f"Dear\n{source}", {"cents": 1400, "parts": 2})
    assert line == 2
    assert "remainder" in message


def test_released_wording_keeps_dropping_the_remainder():
    assert text("{{ minutes | divided_by: 60 }} h {{ minutes | modulo: 60 }}", {"minutes": 150}) == "2 h 30"


@pytest.mark.parametrize("source", ["1 | divided_by: n", "1.5 | modulo: n"])
def test_division_by_zero_refuses_the_notice(source):
    with pytest.raises(RenderError, match="divided by zero") as refused:
        text(f"{{{{ {source} }}}}", {"n": 0})
    assert refused.value.field == "data.n"


@pytest.mark.parametrize("number", ["1e999999999", "NaN", "Infinity", True])
def test_what_is_no_sum_is_refused(number):
    with pytest.raises(RenderError, match="expected a number"):
        text("{{ n | plus: 1 }}", {"n": number})


def test_a_mistyped_currency_is_refused():
    assert "known currency code" in refusal("{{ 5 | money: 'EUE' }}")[1]


def test_an_amount_in_an_unknown_currency_is_not_rounded_away():
    source = "{{ a | money: code }} {{ 5 | money: code }}"
    assert text(source, {"a": 0.00012345, "code": "BTC"}) == "BTC0.00012345 BTC5.00"


def test_filters_spell_values_as_they_are_printed():
    source = "{{ 'a' | append: none }} {{ tiny | append: '%' }} {{ all | join: ',' }}"
    assert text(source, {**DATA, "none": None, "all": [True, None, 1e-5]}) == "a 0.00001% true,,0.00001"
