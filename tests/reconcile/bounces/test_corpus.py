"""The accuracy target, on mails labelled by Sisimai's authors."""

import csv
from pathlib import Path
from statistics import mean

import pytest

from reconcile.bounces.parser import read_mail

CORPUS = Path(__file__).parents[4] / "shared/data/bounces"
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="The labelled mails are absent.")


def labels():
    return csv.DictReader((CORPUS / "labels.tsv").read_text().splitlines(), delimiter="\t")


def share_suppressed(label):
    return mean(
        read_mail((CORPUS / row["file"]).read_bytes()).suppress
        for row in labels()
        if row["invalid_recipient"] == label
        and row["kind"] != "complaint"
        and "filtered" not in row["reasons"]
    )


def test_good_addresses_are_spared():
    assert share_suppressed("no") <= 0.02


def test_dead_addresses_are_caught():
    assert share_suppressed("yes") >= 0.9


def test_kinds_agree_with_the_labels():
    for row in labels():
        # The labels call an authentication report a complaint, though no person made it.
        expected = "not_bounce" if row["feedback_type"] == "auth-failure" else row["kind"]
        assert read_mail((CORPUS / row["file"]).read_bytes()).kind == expected, row["file"]
