"""Average precision against pycocotools, and what the report makes of it."""

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from labelsift.kinds.boxes.kind import Boxes
from labelsift_connectors.labels import Box, as_boxes, of_boxes

CLASSES = ("ant", "bee", "cat", "never labelled")
KIND = Boxes(CLASSES)


def pictures(count, seed, blur=0.02):
    """Crowded and empty pictures. Answers have boxes that are shifted, doubled, misnamed, missing and made up."""
    random, answers, labels = np.random.default_rng(seed), [], []

    def anywhere():
        corner = random.uniform(0, 0.6, 2)
        return np.concatenate([corner, corner + random.uniform(0.1, 0.4, 2)])

    for _ in range(count):
        wanted = [Box(*anywhere(), CLASSES[random.choice(3, p=[0.6, 0.3, 0.1])]) for _ in range(random.integers(9))]
        near = [box for box in wanted for _ in range(random.choice(3, p=[0.15, 0.7, 0.15]))]
        given = [
            (box[:4] + random.normal(0, blur, 4), box.name if random.random() < 0.9 else "bee", random.uniform(0.3, 1))
            for box in near
        ]
        given += [(anywhere(), CLASSES[random.integers(4)], random.uniform(0, 0.6)) for _ in range(random.integers(5))]
        labels.append(of_boxes(wanted))
        answers.append(of_boxes(Box(*edges, name, round(score, 2), score < 0.5) for edges, name, score in given))
    return answers, labels


def as_coco(labels):
    boxes = [(picture, box) for picture, label in enumerate(labels) for box in as_boxes(label, faint=True)]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": n} for n in range(len(labels))],
        "categories": [{"id": n} for n in range(len(CLASSES))],
        "annotations": [
            {
                "id": n,
                "image_id": picture,
                "category_id": CLASSES.index(box.name),
                "bbox": [640 * box.left, 480 * box.top, 640 * (box.right - box.left), 480 * (box.bottom - box.top)],
                "area": 1,
                "iscrowd": 0,
                "score": box.score,
            }
            for n, (picture, box) in enumerate(boxes, 1)
        ],
    }
    coco.createIndex()
    return coco


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_are_those_of_pycocotools(seed):
    answers, labels = pictures(40, seed)
    theirs = COCOeval(as_coco(labels), as_coco(answers), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    assert 0.2 < theirs.stats[0] < theirs.stats[1] < 0.9
    assert [metric.of(answers, labels) for metric in KIND.metrics] == pytest.approx(theirs.stats[1::-1], abs=1e-9)
    for column, name in enumerate(CLASSES[:3]):
        precision = theirs.eval["precision"][:, :, column, 0, -1]
        ours = [metric.of(answers, labels) for metric in KIND.class_metrics(name)]
        assert ours == pytest.approx([precision[0].mean(), precision.mean()], abs=1e-9)


def test_a_picture_with_twice_the_weight_counts_as_two():
    answers, labels = pictures(20, 0)
    weighted = KIND.metrics[0].estimate(answers, labels, np.repeat([2.0, 1.0], 10)).value
    assert weighted == pytest.approx(KIND.metrics[0].of(answers[:10] + answers, labels[:10] + labels), abs=0.003)
    assert abs(weighted - KIND.metrics[0].of(answers, labels)) > 0.003


def test_intervals_hold_the_figure_of_the_whole_pool():
    answers, labels = pictures(800, 0)
    metric, weights = KIND.metrics[0], np.ones(40)
    found = [metric.estimate(answers[at : at + 40], labels[at : at + 40], weights) for at in range(0, 800, 40)]
    whole = metric.of(answers, labels)
    assert sum(one.low <= whole <= one.high for one in found) >= 18
    assert max(one.high - one.low for one in found) < 0.35


def test_a_class_in_few_pictures_has_a_wide_interval_and_no_box_at_all_tells_nothing():
    ant, bee = of_boxes([Box(0, 0, 1, 1, "ant")]), of_boxes([Box(0, 0, 1, 1, "bee")])
    labels, weights = [ant] * 98 + [bee] * 2, np.ones(100)
    lows = [KIND.class_metrics(name)[0].estimate(labels, labels, weights).low for name in ("ant", "bee")]
    assert lows == pytest.approx([0.96, 0.34], abs=0.01)
    unknown = KIND.metrics[0].estimate([ant] * 100, ["[]"] * 100, weights)
    assert (unknown.low, unknown.high) == (0, 1)
