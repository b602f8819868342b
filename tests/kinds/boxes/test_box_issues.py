"""Second look for boxes, given answers that are right but for what each test changes."""

import pytest

from labelsift.kinds.boxes.label_issues import box_issues
from labelsift_connectors.labels import Box, as_boxes, of_boxes

CAT, DOG = Box(0.05, 0.05, 0.25, 0.25, "cat"), Box(0.7, 0.7, 0.95, 0.95, "dog")
TRUTH = [CAT, DOG]


def detected(boxes, score=0.9):
    return [box._replace(score=score, faint=score < 0.5) for box in boxes]


def issues(first_labels, answer=None):
    labels = [*map(of_boxes, first_labels), *[of_boxes(TRUTH)] * (60 - len(first_labels))]
    return box_issues([of_boxes(answer or detected(TRUTH))] * 60, labels)


def test_each_sort_of_fault_is_named_and_mended():
    found = issues([[DOG], [CAT, DOG._replace(name="cat")], [*TRUTH, Box(0.4, 0.4, 0.6, 0.6, "dog")]])
    assert [(one.position, one.reason) for one in found] == [
        (0, "missed: “cat” at the top left has no box"),
        (1, "misnamed: “cat” at the bottom right looks like “dog”"),
        (2, "spurious: the model sees nothing in “dog” in the middle"),
    ]
    assert all(as_boxes(one.suggested) == TRUTH for one in found)


def test_an_empty_label_has_missed_each_object_once():
    twice = detected(TRUTH) + detected([CAT._replace(right=0.26)], 0.8)
    [found] = issues([[]], twice)
    assert (found.reason.count("missed"), as_boxes(found.suggested)) == (2, TRUTH)


def test_a_box_that_is_only_loosely_drawn_is_no_fault():
    assert issues([[CAT._replace(right=0.5, bottom=0.4), DOG]]) == []


def test_the_model_is_believed_as_far_as_the_other_labels_bear_it_out():
    timid_but_right = detected(TRUTH, 0.2) + detected([Box(0.4, 0.4, 0.6, 0.6, "ghost")], 0.99)
    assert [one.reason for one in issues([[CAT]], timid_but_right)] == ["missed: “dog” at the bottom right has no box"]
    assert issues([], detected([CAT])) == []  # it knows no dogs


def test_no_boxes_on_either_side_raise_no_doubt():
    assert box_issues(["[]"] * 3, ["[]"] * 3) == box_issues(["[]"] * 3, [of_boxes(TRUTH)] * 3) == []


def test_a_mix_up_that_the_model_often_makes_raises_no_doubt_and_a_rare_one_does():
    fox = Box(0.4, 0.4, 0.6, 0.6, "fox")
    labels = [[CAT, DOG, fox]] * 60
    answers = [[CAT, DOG, fox._replace(name="dog") if n % 2 else fox] for n in range(60)]
    labels[5] = [CAT._replace(name="fox"), DOG, fox]
    [found] = box_issues([of_boxes(detected(boxes)) for boxes in answers], list(map(of_boxes, labels)))
    assert (found.position, found.reason) == (5, "misnamed: “fox” at the top left looks like “cat”")


def test_with_one_class_nothing_is_misnamed_and_more_faults_come_first():
    cats = [CAT, DOG._replace(name="cat")]
    one, both = box_issues([of_boxes(detected(cats))] * 60, [of_boxes(cats[:1]), "[]", *[of_boxes(cats)] * 58])
    assert (one.reason.count("missed"), both.reason.count("missed")) == (1, 2)
    assert both.score > one.score


@pytest.mark.parametrize("every", [30, 5])
@pytest.mark.parametrize(
    ("sort", "label"),
    [
        ("missed", []),
        ("misnamed", [CAT._replace(name="dog"), DOG]),
        ("spurious", [*TRUTH, CAT._replace(top=0.7, bottom=0.9)]),
    ],
)
def test_faults_are_listed_however_common_they_are(sort, label, every):
    labels = [of_boxes(TRUTH if n % every else label) for n in range(90)]
    found = box_issues([of_boxes(detected(TRUTH))] * 90, labels)
    assert {one.position: one.reason.partition(":")[0] for one in found} == dict.fromkeys(range(0, 90, every), sort)
