"""Classes are renamed, merged and added in mid-project. None of that is a gain."""

import pytest

import labelsift
from labelsift.kinds import KINDS
from labelsift.project import versions
from labelsift.service import versions as admin
from labelsift.service.export import export
from labelsift.store.tables import Project
from labelsift_connectors.labels import Span, of_set, of_spans
from tests.support import samples
from tests.support.mirror import MirroredProject

DIGITS = "0123"


def config(shown, stored=None):
    choices = "".join(
        f'<Choice value="{name}"' + (f' alias="{alias}"/>' if stored else "/>")
        for name, alias in zip(shown, stored or shown, strict=True)
    )
    return f'<View><Image name="item" value="$item"/><Choices name="label" toName="item">{choices}</Choices></View>'


def labelled_project(first_config, label_of=str):
    pairs = [(uri, label_of(digit)) for uri, digit in samples.digit_uris(420) if digit in DIGITS]
    project = MirroredProject(first_config, pairs, encoder="gradients", audit_share=0.45, screen=False)
    for count in (16, 24, 80):
        project.cycle()
        project.label_next(count)
    return project


def relabel(project, label_of):
    """Edit the annotations that there are."""
    done = [number for number, task in project.tasks.items() if task["annotations"]]
    for number in done:
        project.tasks[number]["annotations"].clear()
    project.label(done, label_of)


def figures(status):
    recalls = [(one.recall.value, one.gain.value) for one in status.classes]
    return status.quality, status.gain, status.other_metrics, status.against_random.errors, recalls, status.notes


@pytest.mark.parametrize(
    ("before", "after"),
    [(config(DIGITS), config("abcd", DIGITS)), (config(DIGITS, "wxyz"), config("1230", "wxyz"))],
    ids=["old names become aliases", "names are swapped over their aliases"],
)
def test_new_names_for_the_same_classes_change_no_figure(before, after, monkeypatch):
    monkeypatch.setattr(versions, "NEWEST", 1)
    monkeypatch.setattr(versions, "RUNG", 100)
    monkeypatch.setattr(versions, "REMEMBERED", 0)
    project = labelled_project(before)
    was = project.cycle()
    assert was.against_random.errors.random.value < 0.2
    project.change(after)
    assert figures(project.cycle()) == figures(was)


def test_a_pinned_version_answers_and_is_exported_with_the_new_names(tmp_path):
    project = labelled_project(config(DIGITS, "wxyz"))
    admin.pin(project.installation, 1, project.cycle().model_id)
    names = dict(zip(DIGITS, ["a", "&lt;img src=x&gt;", "c", "[d](e)"], strict=True))
    before = {line.id: line.predicted for line in project.queue()}
    project.change(config(names.values(), "wxyz"))
    names["1"] = "<img src=x>"
    assert project.cycle().pinned
    assert {line.id: line.predicted for line in project.queue()} == {task: names[one] for task, one in before.items()}

    with project.store.changing(Project, 1) as stored:
        stored.title = "<script>\n# Pets"
    export(project.installation, 1, tmp_path / "out")
    assert labelsift.load(tmp_path / "out").classes == list(names.values())
    card = (tmp_path / "out/README.md").read_text()
    assert card.startswith("# &lt;script&gt; \\# Pets, version")
    assert "a, &lt;img src=x&gt;, c, \\[d\\](e)." in card


@pytest.mark.parametrize(
    ("shown", "edits", "changed"),
    [("012x", {"3": "x"}, "3, x"), ("012", {"3": "2"}, "3"), (DIGITS, {"3": "2"}, "3")],
    ids=["renamed", "merged", "merged and left in the config"],
)
def test_gain_starts_again_when_annotations_are_edited_to_other_classes(shown, edits, changed):
    project = labelled_project(config(DIGITS))
    old = project.cycle().model_id
    project.change(config(shown))
    relabel(project, lambda task: edits.get(project.truth[task], project.truth[task]))
    status = project.cycle()
    assert (status.gain.value, status.against_random.errors.verdict) == (0, "too few")
    assert status.notes == [
        f"Gain is counted from version {status.model_id}, since the first model is from before the classes changed"
        f" ({changed})."
    ]
    assert status.gain_since == f"since version {status.model_id}"
    admin.pin(project.installation, 1, old)
    status = project.cycle()
    assert status.gain is None
    assert f"Version {old} is from before the classes changed ({changed}), so it shows no gain." in status.notes


def test_a_new_class_counts_only_once_it_has_labels(monkeypatch):
    project = labelled_project(config("012"), lambda digit: digit.replace("3", "2"))
    gain = project.cycle().gain
    project.change(config(DIGITS))
    since = project.cycle()
    assert (since.gain, since.notes) == (gain, [])

    monkeypatch.setattr(versions, "NEWEST", 1)
    monkeypatch.setattr(versions, "RUNG", 100)
    for _ in range(2):
        project.label_next(4, label_of=lambda task: "3")
        assert project.cycle().notes[0].startswith(f"Gain is counted from version {since.model_id},")


@pytest.mark.parametrize(
    ("kind", "label"),
    [
        ("classes", lambda name: name),
        ("multi-label", lambda name: of_set([name, "m"])),
        ("entities", lambda name: of_spans([Span(0, 1, name, "a"), Span(2, 3, "m", "b")])),
    ],
)
def test_each_kind_renames_the_classes_of_an_answer(kind, label):
    assert KINDS[kind](("z", "m")).renamed(label("a"), {"a": "z"}) == label("z")
