"""Registers the long jobs of suppression."""

from notifications.jobs import long_jobs
from notifications.suppression import manual
from notifications.suppression.imports import jobs as imports

long_jobs.register("check_suppressions", imports.check)
long_jobs.register("import_suppressions", imports.apply)
long_jobs.register("lift_suppressions", manual.lift_matching)
