"""The lead over a random order, as a replay estimates it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits

from labelsift import Data, options
from labelsift.core import NO_ROWS, no_progress
from labelsift.core.settings import load_settings
from labelsift.evaluation import lead
from labelsift.evaluation.report import Figure, Point, Replay
from labelsift.offline.file_run import prepare_run
from labelsift.pipeline.random_order import replay_random


def figure(value):
    return Figure(metric="accuracy", value=value, low=value - 0.02, high=value + 0.02, n=30)


def test_a_replay_tells_a_losing_order_from_a_random_one_without_other_labels():
    digits, rows = load_digits(), np.random.default_rng(0).permutation(1797)
    parts = {"pool": rows[:600], "test": rows[600:1000]}
    sets = {
        name: Data(embeddings=digits.data[part], labels=list(map(str, digits.target[part])))
        for name, part in parts.items()
    }
    run = prepare_run(sets, options.for_ranking({}, None), load_settings(), no_progress, pool_labels=True)

    def compared(picked):
        known = np.where(np.isin(np.arange(len(run.codes)), picked), run.codes, -1)
        now = replace(run, labelled=picked, labels={run.target: known})
        given = {"earlier": NO_ROWS, "picked": picked, "drawable": run.pool, "judged": run.test}
        return lead.told(replay_random(now, run.target, now.train(), **given), [], len(picked))[1]

    random = compared(run.pool[:100])
    assert (random.verdict, random.difference.value) == ("unclear", pytest.approx(0, abs=0.03))
    of_half_the_classes = compared(run.pool[run.codes[run.pool] < 5][:100])
    assert of_half_the_classes.difference.value < -0.03
    assert of_half_the_classes.message.endswith("Another selector may teach the model more.")


def test_the_random_curve_and_the_labels_saved_follow_from_the_curve_and_the_lead():
    replay = Replay(labels=[100, 400], ours=[0.7, 0.9], random=[0.6, 0.8], lead=figure(0.1))
    curve = [Point(labels=100 * n, quality=figure(value)) for n, value in enumerate([0.4, 0.65, 0.75, 0.8, 0.85])]
    drawn, comparison, saved = lead.told(replay, curve, 400)
    assert [point.random for point in drawn] == pytest.approx([0.4, 0.55, 0.65, 0.7, 0.75])
    assert (comparison.verdict, comparison.random.value, saved) == ("better", pytest.approx(0.75), 200)
    assert lead.labels_saved([0, 100, 200], [0.5, 0.6, 0.7], [0.5, 0.7, 0.8]) == -100


def test_beyond_the_last_replay_no_random_curve_is_drawn():
    replay = Replay(labels=[100, 400], ours=[0.7, 0.9], random=[0.6, 0.8], lead=figure(0.1))
    curve = [Point(labels=count, quality=figure(0.9)) for count in (100, 400, 900)]
    drawn, comparison, _ = lead.told(replay, curve, 900)
    assert [point.random is None for point in drawn] == [False, False, True]
    assert "after 400 labels" in comparison.message


def test_a_serving_model_with_more_labels_than_remain_saves_only_what_the_replay_shows():
    replay = Replay(labels=[100, 400], ours=[0.7, 0.9], random=[0.7, 0.9], lead=figure(0))
    curve = [Point(labels=count, quality=figure(0.9)) for count in (100, 200, 300, 400, 500)]
    assert lead.told(replay, curve, 400)[2] == 0


def test_a_lead_shrinks_after_more_earlier_labels_than_were_replayed():
    replay = Replay(labels=[100, 200], ours=[0.7, 0.9], random=[0.68, 0.87], lead=figure(0.03))
    assert lead.after(replay, 1000, 1000).lead.value == pytest.approx(0.03)
    late = lead.after(replay, 20_000, 1000)
    assert 0 < late.lead.value == pytest.approx(late.ours[-1] - late.random[-1])
    assert lead.told(late, [], 200, 20_000)[2] == 0
