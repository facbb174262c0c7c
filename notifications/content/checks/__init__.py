"""The checks that a document passes before it is submitted. `problems.find_problems` runs them all."""
