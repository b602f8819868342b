import threading
import time
from contextlib import closing

import pytest

from labelsift.compute.threads import ahead, in_threads, in_two_steps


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


def test_two_steps_overlap_but_neither_runs_beside_the_caller():
    begun, ended = [threading.Event() for _ in range(5)], []

    def first(item):
        begun[item].set()
        time.sleep(0.01)
        ended.append(item)
        return item

    def second(item):
        return item, item == 4 or begun[item + 1].wait(30)

    seen = [(*result, len(ended)) for result in in_two_steps(first, second, range(5))]
    assert seen == [(0, True, 2), (1, True, 3), (2, True, 4), (3, True, 5), (4, True, 5)]
