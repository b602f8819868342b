"""Controls that `visibleWhen` shows only after another's answer: their turns in the queue, and finishing with them."""

import pytest

from labelsift.cycle.follow_ups import with_models
from labelsift.cycle.train import train
from labelsift.project.controls import controls_of
from labelsift.service import finish
from labelsift.service.certificate import certificate
from labelsift.service.labels import NOT_ASKED, OUTVOTED, label_set
from labelsift.service.status import status
from labelsift.store import queue
from labelsift.store.tables import Project
from labelsift_connectors.label_studio.follow_ups import FollowUps
from tests.support import samples
from tests.support.mirror import MirroredProject

BOUND = 0.15
LESS_SURE = "The bound is on all the model's tasks. Its labels for digit may be wrong more often."
pytestmark = pytest.mark.usefixtures("without_replays")


def choices(name, classes, after=None, when="choice-selected"):
    """`after` is a control's name and the choices in it that decide."""
    shown = f'visibleWhen="{when}" whenTagName="{after[0]}" whenChoiceValue="{after[1]}"' if after else ""
    listed = "".join(f'<Choice value="{one}" alias="{one[0]}"/>' for one in classes.split())
    return f'<Choices name="{name}" toName="item" {shown}>{listed}</Choices>'


def view(*tags):
    return f'<View><Image name="item" value="$item"/>{"".join(tags)}</View>'


def controls_in(config):
    return controls_of(Project(label_config=config, options={}))


SHAPE, DIGIT = choices("shape", "round angular"), choices("digit", "0 6", ("shape", "round"))
TRUTH = {"0": {"shape": "round", "digit": "0"}, "6": {"shape": "round", "digit": "6"}, "4": {"shape": "angular"}}


def of_digits(*tags, **chosen):
    pairs = [(uri, TRUTH[digit]) for uri, digit in samples.digit_uris(1200) if digit in TRUTH]
    project = MirroredProject(view(*tags), pairs, **{"encoder": "gradients", "screen": False} | chosen)
    project.label(range(1, 61))
    return project


def finished(project):
    finish.start(project.installation, 1, BOUND)
    while (now := project.cycle().finish).phase != "done":
        assert now.phase != "declined", now
        assert project.label_next(min(now.work_left or 30, 30))
    return now


def by_the_model(project):
    found = {}
    for target, own in certificate(project.installation, 1).labels.items():
        for task, (label, _) in own.items():
            found.setdefault(task, {})[target.split()[0]] = label
    return found


@pytest.mark.parametrize(
    ("answers", "asked"),
    [
        ({"a": "yes", "b": "left", "c": "up"}, "abc"),
        ({"a": "yes", "b": "right", "c": "up"}, "abd"),
        ({"a": "no", "b": "left", "c": "up"}, "ad"),
        ({"a": "yes"}, "abd"),
    ],
)
def test_an_answer_to_a_hidden_control_decides_nothing(answers, asked):
    config = view(
        choices("d", "in out", ("b", "left"), "choice-unselected"),
        choices("c", "up down", ("b", "left")),
        choices("b", "left right", ("a", "yes")),
        choices("a", "yes no"),
    )
    found = FollowUps(controls_in(config)).asked({f"{name} classes": one for name, one in answers.items()})
    assert sorted(target[0] for target in found) == list(asked)


def test_a_control_counts_as_asked_where_the_answers_cannot_tell():
    shape, digit = controls_in(view(SHAPE, DIGIT))
    circle = controls_in(view(choices("shape", "round angular", ("digit", "0")), DIGIT))
    for follow_ups in (FollowUps([digit]), FollowUps([shape, digit], [shape.target]), FollowUps(circle)):
        assert digit.target in follow_ups.asked({shape.target: "angular"})
        assert follow_ups.undecided[-1].name == "digit"


@pytest.mark.parametrize("selector", ["coverage", "margin"])
def test_a_follow_up_spends_its_turns_on_tasks_that_will_show_it(selector):
    project = of_digits(SHAPE, DIGIT, selector=selector)
    project.cycle()
    places = queue.upcoming(project.store, 1)
    own = [project.truth[one.task_id] for one in places if one.reason.startswith("for digit")]
    assert len(places) == len(project.tasks) - 60
    assert len(own) > 40
    assert sum("digit" in one for one in own) >= 0.97 * len(own)


@pytest.mark.parametrize("tags", [(SHAPE, DIGIT), (DIGIT, SHAPE)])
def test_a_follow_up_learns_from_the_tasks_that_will_show_it_and_from_no_audit_task(tags):
    project = of_digits(*tags)
    data, models = with_models(project.encoded().data, train)
    assert list(models) == list(data.context.targets)
    pools = {one.title: data.training_set(one).pool for one in models}
    shown = {row for row in pools["shape"].tolist() if "digit" in project.truth[data.ids[row]]}
    assert len(pools["shape"]) == (~data.audit).sum()
    assert len(shown ^ set(pools["digit"].tolist())) < 0.05 * len(shown)
    assert not data.audit[pools["digit"]].any()


def test_a_random_order_stays_random():
    project, orders = of_digits(SHAPE, DIGIT, selector="random"), []
    for tags in ((SHAPE, DIGIT), (SHAPE,)):
        project.change(view(*tags))
        project.cycle()
        orders.append([one.task_id for one in queue.upcoming(project.store, 1)])
    assert orders[0] == orders[1]


def test_the_model_labels_a_follow_up_only_where_its_other_labels_show_it():
    project = of_digits(SHAPE, DIGIT)
    done, ours = finished(project), by_the_model(project)
    assert (len(ours), done.notes) == (done.certified, [LESS_SURE])
    assert len(ours) > 200
    assert all(("digit" in one) == (one["shape"] == "round") for one in ours.values())
    assert sum(one != project.truth[task] for task, one in ours.items()) <= BOUND * len(ours)

    labels, hidden = label_set(project.installation, 1, "digit"), {task for task in ours if "digit" not in ours[task]}
    assert {row.id for row in labels.rows if row.note == NOT_ASKED} == hidden
    assert f"Those include {len(hidden)} where this control is hidden" in labels.bound
    assert "hidden" not in label_set(project.installation, 1, "shape").bound


def test_the_labels_outlast_a_new_name_but_not_a_change_to_what_is_shown():
    project = of_digits(SHAPE, DIGIT)
    finished(project)
    before = by_the_model(project)
    project.change(view(SHAPE, DIGIT).replace('"round"', '"rounded"'))
    assert project.cycle().finish.phase == "done"
    assert {task: one.keys() for task, one in by_the_model(project).items()} == {
        task: one.keys() for task, one in before.items()
    }
    project.change(view(SHAPE, choices("digit", "0 6")))
    assert certificate(project.installation, 1) is None
    assert project.cycle().finish.phase != "done"


def test_a_follow_up_that_is_never_shown_holds_nothing_back():
    project = of_digits(choices("shape", "round angular blank"), DIGIT, choices("cause", "A B", ("shape", "blank")))
    assert finished(project).certified > 200
    assert not certificate(project.installation, 1).labels["cause classes"]
    labels = label_set(project.installation, 1, "cause")
    assert labels.bound == "The model gives no labels here, since its other labels hide this control."


def test_a_follow_up_without_its_deciding_control_is_said_to_hold_finishing_back():
    installation = MirroredProject(view(SHAPE, DIGIT), [], encoder="gradients").installation
    both, first, second = (finish.estimate(installation, 1, BOUND, name).notes for name in (None, "shape", "digit"))
    assert (both, first) == ([LESS_SURE], ["The model's tasks get no label for digit."])
    assert second[1] == "A task counts as wrong wherever the config hides digit."


def test_checks_that_never_saw_a_checkbox_do_not_vouch_for_it_once_it_is_shown():
    project = of_digits(SHAPE, choices("digit", "0", ("shape", "round")))
    finished(project)
    project.change(view(SHAPE, choices("digit", "0", ("shape", "round,angular"))))
    assert project.cycle().finish.phase != "done"
    assert certificate(project.installation, 1) is None


def test_a_follow_up_with_hardly_any_labels_leaves_its_tasks_to_people():
    project = of_digits(SHAPE)
    project.label(range(61, 121))
    project.change(view(SHAPE, DIGIT))
    project.label(
        [next(task for task in range(121, 200) if project.truth[task].get("digit") == one) for one in ("0", "6")]
    )
    project.cycle()
    rounded = sum("digit" in project.truth[one.task_id] for one in queue.upcoming(project.store, 1))
    assert finish.estimate(project.installation, 1, BOUND).work_left >= 0.95 * rounded
    finish.start(project.installation, 1, BOUND)
    assert project.cycle().finish.work_left >= 0.95 * rounded


def test_the_other_branches_are_no_junk_to_a_follow_up_that_stands_first():
    assert of_digits(DIGIT, SHAPE, screen=True).cycle().counts.flagged < 15


def test_a_follow_ups_stop_notice_watches_only_its_own_tasks():
    project = of_digits(SHAPE, DIGIT, audit_share=0)
    for start in (61, 121, 181):
        project.cycle()
        project.label(range(start, start + 60))
    project.cycle()
    changed = status(project.installation, 1, "digit").stopping.changed
    assert changed.n == pytest.approx(sum("digit" in one for one in project.truth.values()), rel=0.03)


def test_a_follow_up_that_may_be_left_empty_is_said_to_hold_finishing_back():
    several = choices("marks", "blot gap", ("shape", "round")).replace("toName", 'choice="multiple" toName')
    installation = MirroredProject(view(SHAPE, several), [], encoder="gradients").installation
    assert finish.estimate(installation, 1, BOUND).notes[-1] == (
        "A task counts as wrong if marks is left empty beside another answer. "
        "To finish shape alone, add --control shape."
    )


def test_the_follow_up_of_an_outvoted_annotator_is_no_label():
    project = of_digits(SHAPE, DIGIT, audit_share=0)
    lost, stands = (next(task for task in range(61, 99) if project.truth[task] == TRUTH[one]) for one in "40")
    for annotator in (1, 2):
        project.label([lost, stands], annotator=annotator)
    project.label([lost], lambda _: TRUTH["6"], annotator=3)
    project.label([stands], lambda _: TRUTH["4"], annotator=3)
    data = project.encoded().data
    assert {lost, stands} & set(data.ids[data.training(data.context.targets[1])]) == {stands}
    rows = {row.id: (row.label, row.note) for row in label_set(project.installation, 1, "digit").rows}
    assert (rows[lost], rows[stands]) == ((None, OUTVOTED), ("0", ""))


def test_a_tie_between_choices_that_both_show_a_follow_up_leaves_it_its_label():
    project = of_digits(SHAPE, choices("digit", "0 6", ("shape", "round,angular")), audit_share=0)
    for annotator, shape in ((1, "round"), (2, "angular")):
        project.label([61], {61: {"shape": shape, "digit": "6"}}.get, annotator=annotator)
    rows = {row.id: row.label for row in label_set(project.installation, 1, "digit").rows}
    assert rows[61] == "6"
