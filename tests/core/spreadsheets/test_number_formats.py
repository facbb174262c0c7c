from datetime import date

import pytest

from notifications.core.errors import Refused
from notifications.core.spreadsheets.cells import (
    read_date,
    read_identifier,
    read_moment,
    read_number,
    read_text,
)
from notifications.core.spreadsheets.number_formats import Settings
from notifications.core.spreadsheets.tables import Moment, Number

ACCOUNTING = r'_-* #,##0.00\ "€"_-;\-* #,##0.00\ "€"_-;_-* "-"??\ "€"_-;_-@_-'
AFTERNOON = "2027-03-01 14:05:09"


@pytest.mark.parametrize(
    ("stored", "number_format", "text", "number"),
    [
        ("10.005", '#,##0.00 "€"', "10.01 €", 10.01),
        ("2.665", "#,##0.00 [$CHF-807]", "2.67 CHF", 2.67),
        ("1250.125", ACCOUNTING, "1,250.13 €", 1250.13),
        ("-5", ACCOUNTING, "-5.00 €", -5),
        ("0", ACCOUNTING, "- €", 0),
        ("-1234.5", "#,##0_);[Red](#,##0)", "(1,235)", -1235),
        ("-0.001", "0.00", "0.00", 0),
        ("-2.5", '"$"0', "-$3", -3),
        ("0.5", "#.0#", ".5", 0.5),
        ("12.5", 'General" days"', "12.5 days", 12.5),
        ("1e-07", "General", "0.0000001", 1e-07),
        ("12345678", r"[>=10000000]##\,##\,##\,##0;##,##0", "1,23,45,678", 12345678),
    ],
)
def test_a_number_is_read_as_it_shows(stored, number_format, text, number):
    cell = Number(stored, number_format)
    assert (read_text(cell), read_number(cell)) == (text, number)


def test_separators_follow_the_chosen_decimal_mark_or_else_the_language():
    cell = Number("1250.5", "#,##0.00")
    assert (
        read_text(cell, Settings(decimal_mark="comma"))
        == read_text(cell, Settings(locale="de"))
        == "1.250,50"
    )
    assert read_text(cell, Settings(decimal_mark="point", locale="de")) == "1,250.50"


@pytest.mark.parametrize(
    ("number_format", "cause"),
    [
        ("0%", "percentage"),
        ("0.00E+00", "exponent"),
        ("# ?/?", "fraction"),
        ('0.0,"k"', "thousands"),
        (";;;", "hides"),
    ],
)
def test_a_format_that_shows_another_number_is_refused(number_format, cause):
    with pytest.raises(Refused, match=cause):
        read_number(Number("1250.5", number_format))


@pytest.mark.parametrize(
    ("stored", "number_format", "text"),
    [
        ("1234", '"S-"000000', "S-001234"),
        ("1234", "#,##0.00", "1234"),
        ("12025550100", "+0", "+12025550100"),
        ("2025550100", r"[<=9999999]###\-####;\(###\)\ ###\-####", "(202) 555-0100"),
        ("612345678", r"0#\ ##\ ##\ ##\ ##", "06 12 34 56 78"),
    ],
)
def test_an_id_or_a_phone_number_keeps_what_its_format_adds(stored, number_format, text):
    assert read_identifier(Number(stored, number_format)) == text


@pytest.mark.parametrize(
    ("number_format", "settings", "text"),
    [
        ("d mmmm yyyy", Settings(), "1 March 2027"),
        (r"[$-407]d\.\ mmmm\ yyyy;@", Settings(), "1. März 2027"),
        ("DD.MM.YY HH:MM", Settings(), "01.03.27 14:05"),
        ("ddd h:mm:ss AM/PM", Settings(), "Mon 2:05:09 PM"),
        ("mm-dd-yy", Settings(date_order="dmy"), "01/03/2027"),
        (r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", Settings(locale="de"), "Montag, 1. März 2027"),
    ],
)
def test_a_date_in_a_field_of_text_is_written_as_it_shows(number_format, settings, text):
    assert read_text(Moment(AFTERNOON, number_format), settings) == text


def test_a_date_has_only_the_parts_that_show():
    assert read_date(Moment(AFTERNOON, "mm-dd-yy")) == date(2027, 3, 1)
    assert (
        read_moment(Moment(AFTERNOON, "m/d/yy h:mm"), zone="UTC").isoformat() == "2027-03-01T14:05:00+00:00"
    )
    for read, number_format, cause in [
        (read_date, "mmm-yy", "day and the month"),
        (read_moment, "d mmm yyyy", "time of day"),
        (read_text, "mm-dd-yy", "date order"),
        (read_text, "[h]:mm", "elapsed"),
        (read_identifier, "d-mmm", "into a date"),
    ]:
        with pytest.raises(Refused, match=cause):
            read(Moment(AFTERNOON, number_format))
