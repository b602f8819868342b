from hypothesis import given
from hypothesis import strategies as st

from labelsift_connectors.label_studio.scores import LAST, plan_scores

tasks = st.integers(1, 30)


@given(st.lists(st.tuples(st.lists(tasks, min_size=1, unique=True), st.sets(tasks), st.sets(tasks)), max_size=8))
def test_any_run_of_windows_is_served_in_order(rounds):
    held = {}
    for window, demoted, labelled in rounds:
        held |= plan_scores(held, window, demoted)
        assert sorted(held, key=lambda task: (held[task], -task))[: len(window)] == window
        assert all(0 <= score <= 1 for score in held.values())
        assert all(held[task] == LAST for task in demoted - set(window) if task in held)
        assert plan_scores(held, window, demoted) == {}
        held = {task: score for task, score in held.items() if task not in labelled}


def test_a_refill_writes_only_the_new_tasks():
    held = plan_scores({}, [7, 8, 9], ())
    held |= plan_scores(held, [1, 2, 3], ())
    del held[1]
    assert set(plan_scores(held, [2, 3, 4, 8], ())) == {4, 8}


def test_scores_start_again_from_the_top_when_they_run_out():
    held = {1: 1e-7, 2: 2e-7}
    held |= plan_scores(held, [3, 2], ())
    assert sorted(held, key=held.get) == [3, 2, 1]
    assert min(held.values()) > 0.5
