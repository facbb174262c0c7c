"""The state of the whole instance, for people and for Prometheus."""
