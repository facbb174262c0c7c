import json
from pathlib import Path

import pytest

from notifications.content.sms import measure

CORPUS = Path(__file__).parents[3] / "shared/data/sms/segments.jsonl"


@pytest.mark.parametrize(
    ("text", "encoding", "segments"),
    [
        ("|" * 69 + "∞", "UCS-2", 1),
        ("a" * 158 + "€", "GSM-7", 1),
        ("a" * 159 + "€", "GSM-7", 2),
        ("a" * 99 + "\xa0", "UCS-2", 2),
        ("a" * 152 + "€" + "a" * 152, "GSM-7", 3),
        ("e" + "\u0301" * 140, "UCS-2", 3),
    ],
)
def test_segments(text, encoding, segments):
    assert (measure(text).encoding, measure(text).segments) == (encoding, segments)


def test_the_odd_character_is_named():
    assert measure("a\xa0b\xa0").forced_by == ("U+00A0 no-break space",)


@pytest.mark.skipif(not CORPUS.exists(), reason="the corpus is not here")
def test_published_cases():
    cases = [json.loads(line) for line in CORPUS.read_bytes().splitlines()]
    measured = [measure(case["text"]) for case in cases]
    assert [(m.encoding, m.segments) for m in measured] == [(c["encoding"], c["segments"]) for c in cases]
