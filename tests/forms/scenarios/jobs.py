from notifications.jobs import long_jobs
from tests.forms.support import Scenario, scenario


@scenario("stop-job")
def stop_job(world):
    job = long_jobs.start("verify_record", {}, title="Verify", by=world.person("operator"))
    return Scenario("operator", f"/jobs/{job.id}/", "Stop", {})
