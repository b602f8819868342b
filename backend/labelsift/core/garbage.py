"""Python's garbage collector, which would otherwise take much of the time on a large pool."""

import gc

COLLECT_AFTER = 200_000  # new objects between collections; the default is 700


def collect_seldom() -> None:
    """For the rest of this process."""
    gc.set_threshold(COLLECT_AFTER)


def collect_for_the_last_time() -> None:
    """At exit, Python would go through all of torch's objects several times, which takes over a second."""
    gc.collect()
    gc.freeze()
