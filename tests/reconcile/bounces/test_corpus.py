"""The accuracy target, on mails labelled by Sisimai's authors."""

import csv
from pathlib import Path
from statistics import mean

import pytest

from reconcile.bounces.reading import read_mail

CORPUS = Path(__file__).parents[4] / "shared/data/bounces"
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="The labelled mails are absent.")


def share_suppressed(label):
    rows = csv.DictReader((CORPUS / "labels.tsv").read_text().splitlines(), delimiter="\t")
    return mean(
        read_mail((CORPUS / row["file"]).read_bytes()).suppress
        for row in rows
        if row["invalid_recipient"] == label
        and row["kind"] != "complaint"
        and "filtered" not in row["reasons"]
    )


def test_good_addresses_are_spared():
    assert share_suppressed("no") <= 0.02


def test_dead_addresses_are_caught():
    assert share_suppressed("yes") >= 0.9
