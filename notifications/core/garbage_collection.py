"""Settings for Python's garbage collector."""

import gc


def tune() -> None:
    """Call before Django is set up, and again once everything is imported.

    What is loaded by then stays: a collection that walked it would stall a request or a command's exit,
    and would make each forked worker copy it. An import or a batch makes thousands of objects and little
    garbage, so the default of a collection for every 700 finds nothing.
    """
    gc.freeze()
    gc.set_threshold(50_000, 4, 4)
