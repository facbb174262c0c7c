import pytest

from notifications.core.errors import Refused
from notifications.core.spreadsheets.cells import read_date, read_moment, read_number, read_text


@pytest.mark.parametrize(
    ("cell", "mark", "number"),
    [
        ("1250.5", "", 1250.5),
        ("1.250,50", "", 1250.5),
        ("1.2505E+03", "", 1250.5),
        ("1,250.50", "", 1250.5),
        ("1\u202f250,5", "", 1250.5),
        ("1'250.50", "", 1250.5),
        ("12,50,000", "", 1250000),
        ("\u22120,125", "", -0.125),
        ("1.250", "comma", 1250),
        ("1.250", "point", 1.25),
    ],
)
def test_numbers(cell, mark, number):
    assert read_number(cell, mark) == number


@pytest.mark.parametrize(
    ("cell", "order"),
    [
        ("2027-03-13", ""),
        ("2027/3/13", ""),
        ("20270313", ""),
        ("2027-03-13 00:00:00", ""),
        ("13.03.2027", ""),
        ("3/13/2027", ""),
        ("13 March 2027", ""),
        ("13/03/2027", "dmy"),
    ],
)
def test_dates(cell, order):
    assert read_date(cell, order).isoformat() == "2027-03-13"


def test_a_time_takes_its_own_offset_or_the_zone():
    assert read_moment("2027-03-01T09:00:00Z", "", "Asia/Tokyo").isoformat() == "2027-03-01T09:00:00+00:00"
    assert (
        read_moment("01/03/2027 9:00 PM", "dmy", "Europe/Berlin").isoformat() == "2027-03-01T21:00:00+01:00"
    )
    for cell in ("2027-03-01 09:00 GMT+1", "1 March 2027 09:00 UTC +1", "Mon Mar 01 2027 09:00:00 GMT+0100"):
        assert read_moment(cell).isoformat() == "2027-03-01T09:00:00+01:00"


@pytest.mark.parametrize(
    ("read", "arguments", "words"),
    [
        (read_number, ["1.250"], "two ways"),
        (read_number, ["1,250"], "two ways"),
        (read_number, ["12,5", "point"], "plain number"),
        (read_number, ["€5"], "plain number"),
        (read_number, ["1,23E+11"], "shortened"),
        (read_text, ["#N/A"], "error"),
        (read_date, ["01/02/2027"], "two ways"),
        (read_date, ["13/02/27"], "two digits"),
        (read_date, ["13/02/2027", "mdy"], "chosen order"),
        (read_date, ["46447"], "lost its format"),
        (read_date, ["March 2027"], "not a date"),
        (read_date, ["2027-02-30"], "not a date"),
        (read_date, ["2027-03-01T23:00:00Z"], "time of day"),
        (read_date, ["13 March 2027 5pm"], "time of day"),
        (read_moment, ["2027-03-01 09:00"], "no offset"),
        (read_moment, ["2027-03-01 09:00+25:00"], "not a date"),
        (read_moment, ["1 March 2027 09:00 +2500"], "not a date"),
        (read_moment, ["2027-03-01 1:" + "9" * 30], "not a date"),
        (read_moment, ["2027-10-31 02:30", "", "Europe/Berlin"], "two ways"),
    ],
)
def test_what_is_in_doubt_is_refused(read, arguments, words):
    with pytest.raises(Refused, match=words):
        read(*arguments)
