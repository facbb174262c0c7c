import time

import pytest

from notifications.core.notes.masking import mask_text, possible_addresses


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("Wrote to ada.l+x@example.com.", "Wrote to a•••@example.com."),
        ("<Ada@Example.com>, 'o’neil@example.org'", "<A•••@Example.com>, 'o•••@example.org'"),
        ("see...zoë@exämple.de", "see...z•••@exämple.de"),
        ("https://crm.example/?q=ada%40example.com", "https://crm.example/?q=a•••@example.com"),
        ("2025550143@sms.example.com", "2•••@sms.example.com"),
        ("Rang +1 (202) 555-0143, no answer", "Rang +1•••143, no answer"),
        ("Hers (202-555-0143) or (202) 555-0144", "Hers (20•••143) or 20•••144"),
        ("+44 (0)7700 900123", "+4•••123"),
        ("07700 900123 €50", "07•••123 €50"),
        ("06.12.34.56.78 and 06 12 34 56 78", "06•••678 and 06•••678"),
        ("030/1234567", "03•••567"),
        ("202.555.0143", "20•••143"),
        ("612.345.678", "61•••678"),
        ("now 2025550143", "now 20•••143"),
        ("+1\xa0202\u2011555\u20110143", "+1•••143"),
        ("tel:2025550143, phone #5550143", "tel:20•••143, phone #55•••143"),
        ("In that case 202 555 0143", "In that case 20•••143"),
        ("ticket +12025550143", "ticket +1•••143"),
        ("2026-03-04 202 555 0143 14:30", "2026-03-04 20•••143 14:30"),
        ("+12025550143 04/03/2026", "+1•••143 04/03/2026"),
        ("2025550143/2025550144", "20•••144"),
        ("Her account: 07700900123", "Her account: 07•••123"),
        ("ticket 4471 202-555-0143", "ticket 4471 20•••143"),
        ("4 March 2027 - 202 555 0143", "4 March 2027 - 20•••143"),
        ("+852 2019 2020", "+8•••020"),
    ],
)
def test_addresses_and_numbers_are_masked(typed, shown):
    assert mask_text(typed) == shown


@pytest.mark.parametrize(
    "typed",
    [
        "On 2026-03-04 14:30:59, 04.03.2026, 3/14/26 and 4 March 2026 14:30",
        "2026-03-04T14:30:00+01:00, 20260304, 2025-2026, 01/03/2026-31/03/2026, 2026-03-01 - 2026-03-31",
        "€1,234,567.89, 1.234.567,89 €, 12 345 678,90, 12345678.90, EUR 12500000, 12 500 000 kr, 1.250.000",
        "Ticket 48213377, case no. 2026/004512, #20261234, INC0012345678, OPS-12345678, ref: 2026-000123",
        "Paid on January 4, 2027 1500.00",
        "See 4821337, rows 12-480, art. 54, version 1.2.3, security-alert@2 and @ada",
        "Notice 01947a3c-1234-7123-8123-123456789012",
    ],
)
def test_dates_amounts_and_ticket_numbers_stay_readable(typed):
    assert mask_text(typed) == typed


def test_a_known_number_is_found_beside_other_figures():
    text = "ticket 12 (202) 555-0143 2026"
    assert [text[a:b] for a, b, found in possible_addresses(text) if found == "2025550143"] == [
        "(202) 555-0143"
    ]


@pytest.mark.parametrize("piece", ["1", "1 ", "a", "a.", ".", "a@", "1.000", "(", "a'"])
def test_long_text_takes_no_long_time(piece):
    began = time.process_time()
    mask_text(piece * 20_000 + "@")
    assert time.process_time() - began < 1
