"""A taxonomy beside files of labels, while its classes and its limit change."""

import pandas as pd
import pytest

from labelsift.kinds import KINDS
from labelsift.project.controls import find_control
from labelsift.service.annotators import annotators
from labelsift.store import ledger, queue
from labelsift_connectors.labels import Span, of_set, of_spans
from tests.support import samples
from tests.support.mirror import MirroredProject

pytestmark = pytest.mark.usefixtures("warm")
SENTENCES = samples.sentences(90)


def config(most=2, sport='value="sport"'):
    choices = f'<Choice value="News"><Choice value="food"/><Choice {sport}/><Choice value="weather"/></Choice>'
    taxonomy = f'<Taxonomy name="topic" toName="item" leafsOnly="true" maxUsages="{most}">{choices}</Taxonomy>'
    return f'<View><Text name="item" value="$item"/>{taxonomy}</View>'


def project_with(label_config, tmp_path, column="topic"):
    rows = [{"text": text, column: [["News", topic]]} for text, topic in SENTENCES]
    files = {"reference": rows[:30], "test": rows[30:60]}
    for name, own in files.items():
        pd.DataFrame(own).to_csv(tmp_path / f"{name}.csv", index=False)
    paths = {name: str(tmp_path / f"{name}.csv") for name in files}
    return MirroredProject(label_config, [(text, "[]") for text, _ in SENTENCES[60:]], screen=False, **paths)


@pytest.mark.parametrize("most", [1, 2])
@pytest.mark.parametrize("sport", ['value="sport"', 'value="athletics" alias="sport"'])
def test_files_may_have_the_controls_name_and_its_stored_paths(tmp_path, most, sport):
    status = project_with(config(most, sport), tmp_path).cycle()
    assert (status.measured_on, status.quality.n, status.notes) == ("test", 30, [])
    assert status.quality.value > 0.8


def test_files_without_labels_are_named(tmp_path):
    notes = project_with(config(), tmp_path, "code").cycle().notes
    assert [note.split(".")[0] for note in notes[:2]] == [
        f"The `{one}` set has no labels" for one in ("reference", "test")
    ]


@pytest.mark.parametrize("label_config", [config(), samples.config("text", ["food", "sport"], choice="multiple")])
def test_a_class_that_has_gone_does_not_become_no_class(label_config):
    control = find_control(label_config)
    [item] = control.write(of_set(control.classes[:1]))
    known, gone = item["value"][control.type], [["News", "gone"] if control.type == "taxonomy" else "gone"]
    said = [control.read([item | {"value": {control.type: ticked}}]) for ticked in (gone, known + gone, [])]
    assert said == [None, of_set(control.classes[:1]), "[]"]


def test_an_empty_prefill_is_not_counted_as_shown():
    project = MirroredProject(
        config(), [(text, of_set([f"News / {topic}"])) for text, topic in SENTENCES], prefill=True
    )
    project.label(range(1, 31))
    project.cycle()
    places = queue.upcoming(project.store, 1, 6)
    for place in places[:2]:
        place.answers = {target: ["[]", *rest] for target, (_, *rest) in place.answers.items()}
    ledger.record(project.store, project.store.project(1), places, {one.task_id: one.answers for one in places})
    project.label([one.task_id for one in places], annotator=2)
    project.cycle()
    assert {one.id: one.prefilled for one in annotators(project.installation, 1)}[2] == 4


def test_confusions_of_sets_and_of_entities():
    assert KINDS["multi-label"](tuple("abc")).confused(of_set("ab"), of_set("ac")) == {("c", "b")}
    given, wanted = ([Span(0, 3, name, "Ann"), Span(5, end, "X", "Bo")] for name, end in (("X", 7), ("Y", 8)))
    assert KINDS["entities"](("X", "Y")).confused(of_spans(given), of_spans(wanted)) == {("Y", "X")}
