"""Exports of trees, checkboxes and pairs give the classes that a project has for them."""

import pytest

from tests.connectors.files.test_exports import FORMATS, annotation, choices, export, labels_of, project  # noqa: F401

CAT, DOG, PLANT = ["Pet", "Cat"], ["Pet", "Dog"], ["Plant"]


def taxonomy(*paths):
    return [{"taxonomy": list(paths)}]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("tag", "said", "labels"),
    [
        ("Taxonomy", [taxonomy(CAT), taxonomy(PLANT)], ["Pet / Cat", "Plant"]),
        ("Taxonomy", [taxonomy(CAT, ["Pet"]), []], ['["Pet", "Pet / Cat"]', "[]"]),
        ("Choices", [choices(CAT), choices(PLANT)], ["Pet / Cat", "Plant"]),
        ("Choices", [choices(CAT), choices(["Pet"], CAT, DOG)], ['["Pet / Cat"]', '["Pet / Cat", "Pet / Dog"]']),
        ("Choices", [choices("Spam"), []], ["Spam", "not Spam"]),
        ("Pairwise", [[{"selected": "left"}], [{"selected": "right"}]], ["left", "right"]),
    ],
)
def test_each_format_gives_them(export, form, tag, said, labels):  # noqa: F811
    tasks = project([[annotation(label=values)] for values in said * 3])
    assert labels_of(export(form, tasks, label=tag)) == labels * 3
