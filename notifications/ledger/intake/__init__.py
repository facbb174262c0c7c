"""The first step of a notice: a request becomes a rendered, queued notice."""
