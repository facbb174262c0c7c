"""Settings for Python's garbage collector in processes that run for long."""

import gc


def ease() -> None:
    """Call once everything is imported.

    What is loaded by then stays: a collection that walked it would stall a request for 100 ms, and would
    make each forked worker copy it. A batch holds thousands of objects and frees them itself, so the
    default of a collection for every 700 finds nothing.
    """
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)
