"""`make chaos` runs these with more runs and its own seed."""

import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.stateful.actions import Duties, Everything, Stops
from tests.stateful.mailings import Mailings

RUNS = int(os.environ.get("STATEFUL_RUNS", 2))
SEED = os.environ.get("STATEFUL_SEED", "1")
# A run takes seconds. So it is not shrunk, and has a seed of its own: under one seed, most examples are variations.
_ONE_RUN = settings(
    max_examples=1, stateful_step_count=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)


# With fewer rules to choose from, a run is likelier to take the few steps that one fault needs.
@pytest.mark.parametrize("machine", [Duties, Stops, Everything, Mailings])
@pytest.mark.parametrize("run", range(RUNS))
def test_no_mix_of_actions_and_faults_breaks_a_promise(db, box, machine, run):
    run_state_machine_as_test(seed(f"{SEED} {run}")(lambda: machine(box)), settings=_ONE_RUN)
