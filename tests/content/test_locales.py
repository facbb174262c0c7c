import pytest

from tests.content.engine.support import text


def sent(wanted, available, body=""):
    wording = {each: {"email": {"subject": "a", "body": each + body}} for each in ["ko", *available.split()]}
    return text("", {"on": "2027-03-04"}, wording=wording, default_locale="ko", locale=wanted)


@pytest.mark.parametrize(
    ("wanted", "available", "chosen"),
    [
        ("zh-TW", "zh zh-Hant", "zh-Hant"),
        ("zh-HK", "zh zh-TW", "zh-TW"),
        ("zh-Hant", "zh zh-TW", "zh-TW"),
        ("zh-CN", "zh-Hant zh-Hans", "zh-Hans"),
        ("zh-TW", "zh", "zh"),
        ("sr-ME", "sr sr-Latn", "sr-Latn"),
        ("iw-IL", "he", "he"),
        ("tl", "fil", "fil"),
        ("deu", "de", "de"),
        ("no", "da nb", "nb"),
        ("nb-NO", "da no", "no"),
        ("nn", "nb", "nb"),
        ("es-MX", "es es-419", "es-419"),
        ("es-AR", "es es-MX", "es"),
        ("pt-AO", "pt pt-PT", "pt-PT"),
        ("pt", "pt-PT pt-BR", "pt-BR"),
        ("en-AU", "en-US en-GB", "en-GB"),
        ("de-AT", "de-DE", "de-DE"),
        ("gsw", "de", "de"),
        ("uk", "ru", "ko"),
        *((unknown, "en", "ko") for unknown in ("", "fr", "xx-ZZ", "und", "qaa-Qaaa-999", "not a locale")),
    ],
)
def test_a_locale_gets_its_closest_wording(wanted, available, chosen):
    assert sent(wanted, available) == chosen


@pytest.mark.parametrize(
    ("wanted", "available", "shown"),
    [("en-GB", "en", "04/03/2027"), ("en-US", "en-GB", "04/03/2027"), ("zh-HK", "zh-Hant", "4/3/2027")],
)
def test_dates_take_the_recipients_region_only_in_wording_that_covers_it(wanted, available, shown):
    assert sent(wanted, available, " {{ on | date: 'short' }}") == f"{available} {shown}"


@pytest.mark.parametrize(
    ("locale", "word"), [("zh-TW", "取消訂閱"), ("no", "Meld deg av"), ("el", "Unsubscribe")]
)
def test_the_unsubscribe_link_is_in_the_closest_language(locale, word):
    wording = {locale: {"email": {"subject": "a", "body": "b"}}}
    assert f"{word}: https" in text(
        "", wording=wording, default_locale=locale, policy={"category": "optional"}
    )
