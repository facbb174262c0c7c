"""Background work on django-q2: each app's schedules, continuous jobs, long jobs and leases."""
