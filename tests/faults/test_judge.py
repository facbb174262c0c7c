"""Each of the judge's checks can fail, and a sound record passes them all."""

import pytest

from tests.faults.chaos.judge import Claim, Copy, Promise, judge, mark, mark_in

MARK, EMAIL, PHONE = mark(1), "reader@example.com", "+12035550100"
UNKNOWN = ("submission_unknown", None)
KINDS = ("duplicates", "lost", "contradictions", "wrong_suppressions", "unsettled", "left_to_a_person")


def copy(*events, id="a", at=0, to=EMAIL, protocol="postmark", mark=MARK, answered=True):
    return Copy(mark, to, protocol, id, at, [(name, at + 1) for name in events], answered)


def claim(status, *attempts, id="notice"):
    return Claim(MARK, id, status, list(attempts))


def found(copies, claims, refusals=(), suppressions=()):
    verdict = judge({MARK: Promise("notice", (EMAIL, PHONE))}, copies, refusals, claims, suppressions)
    kinds = {kind for kind in KINDS if getattr(verdict, kind)}
    assert bool(verdict.violations) == bool(kinds)
    return kinds


DELIVERED = claim("delivered", ("delivered", "a"))
FELL_BACK = claim("delivered", ("permanent_failure", "a"), ("delivered", "b"))
FAILED = claim("failed", ("permanent_failure", "a"))
REFUSED = claim("failed", ("permanent_failure", None))


def test_a_mark_is_found_whole():
    assert mark_in(f"Quote {mark(12)} if you write.") == mark(12) != mark(1)
    assert mark_in("Nothing here.") == ""


@pytest.mark.parametrize(
    ("copies", "said"),
    [
        ([copy("deferred", "delivered")], DELIVERED),
        ([copy("delivered")], claim("delivered", ("transient_failure", None), ("delivered", "a"))),
        ([copy("delivered", "hard-bounce")], FAILED),
        ([copy("hard-bounce"), copy("delivered", id="b", at=2, to=PHONE)], FELL_BACK),
        ([copy()], claim("accepted", ("accepted", "a"))),
        ([copy("delivered", protocol="smtp")], claim("accepted", ("accepted", "a"))),
        ([copy("delivered", protocol="smtp", answered=False)], claim("review_required", UNKNOWN)),
        ([], claim("review_required", UNKNOWN)),
    ],
)
def test_a_sound_record_passes(copies, said):
    assert found(copies, [said]) == set()


@pytest.mark.parametrize(
    ("copies", "claims"),
    [
        ([copy("delivered"), copy("delivered", at=5)], [DELIVERED]),
        # The fallback left before the first had failed.
        ([copy("hard-bounce"), copy("delivered", id="b", at=0.5, to=PHONE)], [FELL_BACK]),
        ([copy("delivered")], [DELIVERED, claim("review_required", UNKNOWN, id="other")]),
    ],
)
def test_a_duplicate(copies, claims):
    assert found(copies, claims) == {"duplicates"}


@pytest.mark.parametrize(
    "claims",
    [
        [],
        [claim("review_required", UNKNOWN, id="made again after a loss")],
        [REFUSED],
        [claim("suppressed", ("cancelled", None))],
    ],
)
def test_a_lost_notice(claims):
    assert found([], claims, refusals=[("other@example.com", "invalid-recipient")]) == {"lost"}


def test_a_notice_that_was_refused_or_rightly_suppressed_is_not_lost():
    for said in (REFUSED, claim("suppressed", ("cancelled", None))):
        assert found([], [said], refusals=[(EMAIL, "invalid-recipient")]) == set()


@pytest.mark.parametrize(
    ("copies", "said"),
    [
        ([copy("delivered")], FAILED),
        ([copy("delivered")], claim("failed")),
        ([copy("delivered")], claim("closed", ("delivered", "a"))),
        ([copy()], DELIVERED),
        ([copy("delivered", "hard-bounce")], DELIVERED),
        ([copy("blocked")], claim("accepted", ("accepted", "a"))),
        ([copy("delivered", to="other@example.com")], DELIVERED),
        ([copy("delivered", id="b")], DELIVERED),
        ([copy("delivered")], claim("review_required", ("transient_failure", None))),
        ([copy("delivered")], claim("review_required", ("permanent_failure", "a"))),
        ([], claim("review_required", ("accepted", None))),
        ([copy("delivered"), copy("delivered", mark=mark(2))], DELIVERED),
    ],
)
def test_a_state_that_contradicts_the_truth(copies, said):
    assert found(copies, [said]) == {"contradictions"}


@pytest.mark.parametrize(
    ("event", "entry", "is_wrong"),
    [
        ("hard-bounce", (EMAIL, "invalid_recipient"), False),
        ("hard-bounce", (EMAIL, "complaint"), True),
        ("hard-bounce", (PHONE, "invalid_recipient"), True),
        ("mailbox-full", (EMAIL, "invalid_recipient"), True),
        ("blocked", (EMAIL, "invalid_recipient"), True),
    ],
)
def test_a_wrong_suppression(event, entry, is_wrong):
    assert found([copy(event)], [FAILED], suppressions=[entry]) == (
        {"wrong_suppressions"} if is_wrong else set()
    )


def test_a_notice_left_pending():
    assert found([], [claim("pending", ("queued", None))]) == {"unsettled"}


@pytest.mark.parametrize(("left", "passes"), [(1, True), (2, False)])
def test_99_in_100_unknowns_must_settle_with_no_person(left, passes):
    marks = [mark(number) for number in range(100)]
    copies = [copy("delivered", id=each, mark=each, answered=False) for each in marks]
    claims = [Claim(each, each, "review_required", [UNKNOWN]) for each in marks[:left]]
    claims += [Claim(each, each, "delivered", [("delivered", each)]) for each in marks[left:]]
    verdict = judge({each: Promise(each, (EMAIL,)) for each in marks}, copies, [], claims, [])
    assert (verdict.unknowns, not verdict.violations) == (100, passes)
