"""Long jobs (bulk actions, imports, exports), on a django-q2 queue of their own.

A kind of job is a generator function, named in `settings.LONG_JOBS`:

    def run(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
        for chunk in chunks_after(job.position):
            apply(chunk)
            job.position, job.done = ..., job.done + len(chunk)
            yield

What it does between two yields is one transaction, which also saves the job, so each step takes effect once.
A step should last about a second and may make no network call. The generator can be dropped at any yield and
started again in another process, so it carries on from `job.position`. Raising `Refused` ends the job with
that message.
"""
