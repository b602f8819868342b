import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelsift.project.controls import find_control, layout_for
from labelsift_connectors.label_studio.prelabels import Choice, Said, filled
from labelsift_connectors.label_studio.projects import VERSION
from labelsift_connectors.label_studio.tasks import parse_task
from tests.connectors.label_studio.test_config import CONFIGS, JSON, RESULT, TEXT
from tests.support.studio import result

CHOICE = Choice(frozenset({"own", "later"}), "own")


def row(number, version, said, score=0.5):
    made = "2026-01-01T00:00:00Z"
    return {"id": number, "model_version": version, "result": said, "score": score, "created_at": made}


def read(*rows, config=TEXT, annotations=()):
    control = find_control(config)
    task = {"id": 1, "data": {"item": "some words"}, "predictions": rows, "annotations": annotations}
    task = parse_task(task, [control], CHOICE)
    return task, task.predicted and Said(*task.predicted[control.target])


@pytest.mark.parametrize(
    ("versions", "shown"),
    [(["own", "later"], 0), (["later", "later"], 1), (["later", "passed over", VERSION], 0), ([VERSION, None], None)],
)
def test_a_task_shows_the_projects_own_version_or_else_its_newest(versions, shown):
    _, said = read(*(row(n, version, result("yes"), score=n) for n, version in enumerate(versions)))
    assert (said and said.score) == shown


def test_the_score_of_the_controls_own_item_wins():
    items = [result("no")[0] | {"score": 0.7}, {"from_name": "other", "value": {}, "score": 0.1}]
    assert read(row(1, "own", items))[1] == Said("no", 0.7, stated=True, stray=False)


def test_our_answer_fills_in_only_what_the_prelabel_leaves_out():
    control, other = find_control(TEXT), [{"from_name": "other", "value": {"text": ["kept"]}}]
    assert filled({"result": result("no")}, [control], {control.target: "yes"}) == result("no")
    assert filled({"result": other}, [control], {control.target: "yes"}) == [*other, *control.write("yes")]


@pytest.mark.parametrize(("editor", "counts"), [({"lead_time": 2.0, "updated_by": 1}, True), ({}, False)])
def test_a_copy_is_a_label_only_once_someone_has_submitted_it(editor, counts):
    rows = row(1, "own", result("no")), row(2, VERSION, result("no"))
    task, _ = read(*rows, annotations=[{"result": result("no"), "parent_prediction": 2, **editor}])
    assert (bool(task.votes), task.copied) == (counts, not counts)


@given(config=st.sampled_from(CONFIGS), said=RESULT | JSON, score=JSON)
def test_no_prediction_stops_a_read(config, said, score):
    task, found = read(row(1, "own", said, score), config=config)
    assert all(isinstance(item, dict) for item in task.prelabel["result"])
    assert json.dumps(found, allow_nan=False)


@pytest.mark.parametrize(("state", "written"), [("bad", ["state", "severity"]), ("ok", ["state"])])
def test_a_hidden_control_is_not_prefilled(state, written):
    config = """<View><Text name="item" value="$item"/>
    <Choices name="state" toName="item"><Choice value="ok"/><Choice value="bad"/></Choices>
    <View visibleWhen="choice-selected" whenTagName="state" whenChoiceValue="bad">
    <Rating name="severity" toName="item"/></View></View>"""
    found = filled(None, layout_for(config).controls, {"state classes": state, "severity numbers": "4"})
    assert [item["from_name"] for item in found] == written
