"""A small seeded run of `make chaos`."""

from tests.faults.chaos import storm
from tests.instance import new_instance


def test_no_duplicate_loss_or_contradiction_under_faults():
    with new_instance() as instance:
        instance.seed()
        result = storm.run(instance, notices=400, seed=1, kills=2, freezes=0, restarts=1)
    assert result.violations == []
    assert len(result.counts["Taken by"]) == 8
    assert result.verdict.unknowns >= 8
    assert [result.counts[name].total() for name in ("Killed", "PostgreSQL stopped")] == [2, 1]
