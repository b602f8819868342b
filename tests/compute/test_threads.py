import threading
import time
from contextlib import closing

import pytest

from labelsift.compute.threads import ahead, in_threads


def test_a_caller_that_leaves_does_not_wait_for_the_next_chunk():
    begun, read = threading.Event(), []

    def slowly(item):
        begun.set()
        time.sleep(0.01)
        read.append(item)

    with closing(ahead(lambda chunk: in_threads(slowly, chunk, at_least=2), [[], range(2000)])) as chunks:
        assert next(chunks) == []
        assert begun.wait(30)
    assert 0 < len(read) < 1000


def test_an_error_ends_the_work_of_the_other_threads():
    read = []

    def slowly(item):
        time.sleep(0.01)
        read.append(1 / item)

    with pytest.raises(ZeroDivisionError):
        in_threads(slowly, range(200_000), at_least=2)
    assert len(read) < 1000
