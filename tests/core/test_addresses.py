import pytest

from notifications.core.addresses import mask, normalise_email, normalise_phone, recipient_key
from notifications.core.allow_list import RESERVED, is_listed
from notifications.core.errors import Refused


@pytest.mark.parametrize(
    "typed",
    [
        " Reader@EXAMPLE.com\n",
        "mailto:reader@example.com",
        "A Reader <reader@example.com>",
        "<reader@example.com>",
        "\u200breader@example.com\u00a0",
    ],
)
def test_every_spelling_of_an_address_has_one_key(typed):
    assert recipient_key(normalise_email(typed)) == recipient_key("reader@example.com")


def test_an_international_domain_has_one_spelling():
    assert normalise_email("a@BÜCHER.example") == normalise_email("a@xn--bcher-kva.example")


@pytest.mark.parametrize(
    ("typed", "country"),
    [
        ("+1 (202) 555-0100", ""),
        ("tel:+1-202-555-0100", ""),
        ("001 202 555 0100", ""),
        ("001 202 555 0100", "DE"),
        *(("001 202 555 0100", country) for country in ("JP", "AU", "KR", "RU")),
        ("0011 1 202 555 0100", "AU"),
        ("202.555.0100", "US"),
        ("1 202 555 0100", "US"),
        ("\u202a+1 202‑555‑0100\u202c", "GB"),
        ("＋１２０２５５５０１００", ""),
    ],
)
def test_every_spelling_of_a_number_gives_e164(typed, country):
    assert normalise_phone(typed, country) == "+12025550100"


def test_a_number_that_was_saved_as_a_decimal_gains_no_digit():
    assert normalise_phone("15112345678.0", "DE") == "+4915112345678"


@pytest.mark.parametrize(
    "typed", ["555-0100", "+1 202 555 0100 x12", "+1202555", "1.20256E+10", "", "+12025550100/+12025550101"]
)
def test_a_number_that_would_need_a_guess_is_refused(typed):
    with pytest.raises(Refused):
        normalise_phone(typed, "US")


def test_the_reserved_list_holds_only_what_reaches_nobody():
    assert all(
        is_listed(a, RESERVED) for a in ("a@example.com", "a@mail.example.org", "a@b.test", "+13125550142")
    )
    assert not any(is_listed(a, RESERVED) for a in ("a@notexample.com", "a@example.com.mx", "+13125550242"))


def test_a_mask_never_shows_a_whole_local_part_or_number():
    masks = [mask(address) for address in ("reader@example.com", "r@example.com", "+12025550100")]
    assert masks == ["r•••@example.com", "•••@example.com", "+1•••100"]
