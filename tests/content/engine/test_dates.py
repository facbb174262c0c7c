from datetime import datetime

import pytest

from notifications.content.engine.rendering import RenderError
from tests.content.engine.support import problems, refusal, text

JANUARY = {"at": "2027-01-01T01:01:01Z"}
MARCH = {"at": "2027-03-04T15:07:09Z"}


@pytest.mark.parametrize(
    "pattern",
    [
        "%B %-d, %Y",
        "%a, %b %e %y",
        "%A %d.%m.%Y %H:%M:%S",
        "%F %T",
        "%-I:%M %p",
        "%l:%M %P",
        "%R %Z",
        "%^b %_m%%",
        "%R%z",
    ],
)
@pytest.mark.parametrize("name", ["date", "time"])
def test_strftime_patterns_work(name, pattern):
    source = f'a{{{{ at | {name}: "{pattern}" }}}}'
    if "%_m" not in pattern:
        assert problems(source, JANUARY) == []
    assert text(source, MARCH) == "a" + datetime.fromisoformat(MARCH["at"]).strftime(pattern)


def test_they_use_the_recipients_language_and_zone():
    wording = {"de": {"email": {"subject": "a", "body": '{{ at | date: "%A, %-d. %B %Y, %H:%M" }}'}}}
    shown = text("", MARCH, wording=wording, default_locale="de", zone="Asia/Tokyo")
    assert shown == "Freitag, 5. März 2027, 00:07"


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [
        ("dd.MM.yyyy", "04.03.2027"),
        ("EEEE d 'de' MMMM y, HH:mm z", "Thursday 4 de March 2027, 15:07 UTC"),
        ("h:mm a, d MMM ''yy", "3:07 PM, 4 Mar '27"),
        ("yyyy-MM-ddTHH:mm:ss", "2027-03-04T15:07:09"),
        ("H'h'mm", "15h07"),
        ("y年M月d日", "2027年3月4日"),
    ],
)
def test_cldr_patterns_work(pattern, shown):
    source = f'{{{{ at | date: "{pattern}" }}}}'
    assert problems(source, JANUARY) == []
    assert text(source, MARCH) == shown


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            "DD.MM.yyyy",
            "D MMMM y",
            "dd.MM.YYYY",
            "dd.mm.yyyy",
            "yyyy-mm-dd HH:mm",
            "HH:MM",
            "HH.MM",
            "hh:mm",
            "K:mm",
        ),
        *(
            "kk:mm",
            "HH:mm a",
            "h:mm A",
            "HH:mm:SS",
            "ddd d MMM",
            "dddd",
            "Do MMMM",
            "d de MMMM",
            "h:mm tt",
            "MMMMM y",
        ),
        *(
            "yyyy-dd-MM",
            "HH:mm 'UTC'",
            "yyyy-MM-dd'T'HH:mm'Z'",
            "iso",
            "Long",
            "",
            "h 'o a",
            "w y",
            "u",
            "EEEEEEE",
        ),
        *(
            "%j.%m.%Y",
            "%d.%m.%G",
            "%d.%M.%Y",
            "%H:%m",
            "%I:%M",
            "%l:%M",
            "%h:%M",
            "%H:%M %p",
            "%D",
            "%s",
            "%Q",
            "%",
        ),
        *("%d MMM yyyy", "%H:%M UTC", "%H:%S", "%x"),
    ],
)
@pytest.mark.parametrize(
    "use",
    [
        '{{ at | date: "P" }}',
        '{% if false %}{{ at | time: "P" }}{% endif %}',
        '{% assign p = "P" %}{{ at | date: p }}',
    ],
)
def test_a_pattern_that_can_mislead_is_refused(use, pattern):
    assert refusal("Dear\n" + use.replace("P", pattern), JANUARY)[0] == 2


def test_a_pattern_cannot_come_from_data():
    assert "Write the pattern out" in refusal("{{ at | date: style }}", {**JANUARY, "style": "long"})[1]


@pytest.mark.parametrize("pattern", ["%d %H:%M", "d HH:mm"])
def test_a_date_is_given_no_made_up_time(pattern):
    with pytest.raises(RenderError, match="only a date"):
        text(f'{{{{ on | date: "{pattern}" }}}}', {"on": "2027-03-04"})


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("HH:mm 'JST'", "may not be JST"),
        ("HH:mm '+01:00'", "may not be +01:00"),
        ("%H:%M (Berlin time)", "may not be Berlin time"),
        ("HH:mm O", "Write the time zone as z"),
        ("MMMM d'th'", "1th"),
        ("%-dst of %B", "2st"),
    ],
)
def test_words_that_fit_only_some_days_or_zones_are_refused(pattern, words):
    assert words in refusal(f'{{{{ at | date: "{pattern}" }}}}', MARCH)[1]


@pytest.mark.parametrize(
    "pattern", ["%H:%M (local time)", "%H:%M Local Time", "%d %B AT %H:%M", "%Y-%m-%dT%H:%M%z"]
)
def test_other_words_in_a_pattern_pass(pattern):
    assert problems(f'{{{{ at | date: "{pattern}" }}}}', MARCH) == []


def test_a_unix_time_is_not_read_as_a_day_in_1801():
    with pytest.raises(RenderError, match="expected a date"):
        text("{{ at | date }}", {"at": 1801011234})
