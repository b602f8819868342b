"""When a picture is right, and how annotators' boxes are merged."""

from itertools import permutations

import pytest

from labelsift.kinds.boxes.kind import Boxes
from labelsift_connectors.labels import Box, as_boxes, of_boxes

KIND = Boxes(("cat", "dog"))
CAT, DOG, THIRD = Box(0.1, 0.1, 0.3, 0.3, "cat"), Box(0.5, 0.5, 0.9, 0.9, "dog"), Box(0.6, 0.1, 0.8, 0.3, "cat")


def moved(box, by):
    return box._replace(left=box.left + by, right=box.right + by)


def agreed(*drawn):
    votes = [
        {"label": of_boxes(boxes), "annotator": n, "ground_truth": False, "at": 0} for n, boxes in enumerate(drawn, 1)
    ]
    return None if (label := KIND.agree(votes)) is None else as_boxes(label)


def test_boxes_are_cut_off_at_the_edge_and_what_is_no_number_is_refused():
    label = of_boxes([Box(-0.2, 0.5, 0.4, 1.3, "cat"), Box(1.1, 0, 1.2, 1, "dog")])
    assert as_boxes(label) == [Box(0, 0.5, 0.4, 1, "cat")]
    with pytest.raises(ValueError, match="not all numbers"):
        of_boxes([CAT._replace(top=float("nan"))])


@pytest.mark.parametrize(
    ("answer", "credit"),
    [
        ([moved(CAT, 0.03), DOG], 1),
        ([CAT, DOG, THIRD._replace(score=0.1, faint=True)], 1),
        ([CAT, DOG._replace(score=0.1, faint=True)], 2 / 3),
        ([CAT, moved(CAT, 0.01), DOG], 4 / 5),
        ([moved(CAT, 0.1), DOG], 1 / 2),
        ([CAT._replace(name="dog"), DOG], 1 / 2),
        ([], 0),
    ],
)
def test_a_picture_is_right_if_each_object_has_one_box_of_its_class(answer, credit):
    assert KIND.credit([of_boxes(answer)], [of_boxes([CAT, DOG])]) == pytest.approx([credit])


def test_a_picture_without_objects_is_right_only_without_boxes():
    assert KIND.credit(["[]", "", of_boxes([CAT])], ["[]"] * 3).tolist() == [1, 1, 0]
    assert [KIND.readable(label) for label in ("[]", of_boxes([DOG, CAT, THIRD]))] == ["no objects", "2 × cat, 1 × dog"]


def test_objects_that_lie_on_each_other_are_paired_by_class():
    rider = moved(DOG, 0.02)._replace(name="cat")
    assert KIND.credit([of_boxes([moved(DOG, 0.02), moved(rider, -0.02)])], [of_boxes([DOG, rider])]) == [1]


def test_recall_counts_boxes_and_confusions_name_both_classes():
    answer, label = of_boxes([CAT, THIRD._replace(name="dog")]), of_boxes([CAT, THIRD, DOG])
    assert [counts.tolist() for counts in KIND.recalled([answer], [label])] == [[[1, 0]], [[2, 1]]]
    assert KIND.confused(answer, label) == {("cat", "dog")}


def test_the_majority_decides_on_objects_and_classes_and_edges_are_medians():
    drawn = [CAT, DOG], [moved(CAT, 0.02), DOG._replace(name="cat"), THIRD], [moved(CAT, -0.05), DOG]
    assert all(agreed(*order) == [CAT, DOG] for order in permutations(drawn))


def test_an_object_that_one_of_two_overlooked_is_kept():
    assert agreed([CAT, DOG], [moved(CAT, 0.1)]) == [Box(0.15, 0.1, 0.35, 0.3, "cat"), DOG]


def test_two_who_differ_on_a_class_or_on_most_objects_are_tied():
    assert agreed([CAT, DOG], [CAT, DOG._replace(name="cat")]) is None
    assert agreed([CAT], []) is None
    assert agreed([CAT, DOG], [CAT, THIRD]) is None
    assert agreed([CAT], [DOG], [THIRD]) is None  # all saw something, so it is not empty
    assert agreed([], []) == agreed([], [], [CAT]) == []
