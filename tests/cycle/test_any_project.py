"""Cycles of projects with several inputs, several controls, or none that a model learns."""

import json
from collections import Counter

import pytest
from sqlalchemy import select

from labelsift.project import versions
from labelsift.store.tables import Membership, Place, Task
from labelsift_connectors.labels import as_spans, of_spans, placed
from tests.support import samples
from tests.support.mirror import Fields, MirroredProject

TEXT, TITLE = '<Text name="item" value="$item"/>', '<Text name="title" value="$title"/>'
NOTES = '<TextArea name="notes" toName="item"/>'
PLACES = '<Labels name="spans" toName="item"><Label value="WHEN"/><Label value="OTHER"/></Labels>'


def choices(name, classes, more=""):
    listed = "".join(f'<Choice value="{one}"/>' for one in classes)
    return f'<Choices name="{name}" toName="item" {more}>{listed}</Choices>'


def view(*tags):
    return f"<View>{''.join(tags)}</View>"


TOPIC, VOICE = choices("topic", samples.SUBJECTS), choices("voice", ["own", "other"])


def voice_of(text):
    return "own" if text.startswith(("I ", "Let ", "We ")) else "other"


def places(project):
    return project.store.all(select(Place).order_by(Place.place))


def audit_tasks(project):
    joined = select(Task.id).join(Membership, Membership.key == Task.key).where(Membership.audit)
    return set(project.store.all(joined))


def right(project, target, name):
    return [one.said(target)[0] == project.truth[one.task_id][name] for one in places(project) if one.answers]


@pytest.mark.usefixtures("warm")
def test_each_control_has_its_own_model_and_figures_and_the_queue_serves_both():
    pairs = [(text, {"topic": label, "voice": voice_of(text)}) for text, label in samples.sentences(240)]
    project = MirroredProject(view(TEXT, TOPIC, NOTES, VOICE), pairs, audit_share=0.2, selector="margin")
    project.cycle()
    project.label_next(100)
    project.cycle()
    topic, voice, notes = project.store.targets(1)
    assert (notes.kind, notes.model_id, notes.report) == ("ordered", None, None)
    assert len({None, topic.model_id, voice.model_id}) == 3
    assert [[one["name"] for one in target.report["classes"]] for target in (topic, voice)] == [
        list(samples.SUBJECTS),
        ["own", "other"],
    ]
    for target in (topic, voice):
        found = right(project, target.name, target.name.split()[0])
        assert sum(found) > 0.85 * len(found) > 100
    served = Counter(one.reason.split(":")[0] for one in places(project)[:20] if not one.audit)
    assert min(served["for topic"], served["for voice"]) >= 6


@pytest.mark.usefixtures("warm")
def test_a_control_that_is_seldom_shown_learns_only_from_those_tasks_and_gets_few_turns():
    hidden = choices(
        "voice", ["own", "other"], 'visibleWhen="choice-selected" whenTagName="topic" whenChoiceValue="food"'
    )
    pairs = [
        (text, {"topic": label, "voice": voice_of(text) if label == "food" else None})
        for text, label in samples.sentences(240)
    ]
    project = MirroredProject(view(TEXT, TOPIC, hidden), pairs, audit_share=0)
    project.label(range(1, 91))
    project.cycle()
    foods = sum(project.truth[task]["topic"] == "food" for task in range(1, 91))
    assert [target.report["training_labels"] for target in project.store.targets(1)] == [90, foods]
    served = Counter(one.reason.split(":")[0] for one in places(project)[:40])
    assert served["for topic"] > 2 * served["for voice"] > 0


@pytest.mark.usefixtures("warm")
def test_an_ordered_project_has_no_audit_and_moves_on_from_what_is_done():
    pairs = samples.sentences(200)
    project = MirroredProject(view(TEXT, NOTES), [*pairs, pairs[0], (" ", None)], selector="margin")
    foods = [task for task, label in project.truth.items() if label == "food"]
    project.label(foods[5:], label_of=lambda task: None)
    project.cycle()
    [target], queue = project.store.targets(1), places(project)
    assert (target.model_id, target.report) == (None, None)
    assert target.notes == ["The selector margin does not suit the control 'notes', so coverage ranks for it."]
    assert not any(one.audit or one.answers for one in queue)
    assert {project.truth[one.task_id] for one in queue[:6]} == {"sport", "weather"}
    assert {one.task_id: one.flag for one in queue if one.flag in ("duplicate", "empty")} == {
        201: "duplicate",
        202: "empty",
    }


def test_spans_are_learned_on_their_own_text_beside_a_choice_on_all_inputs():
    def task(text, title):
        end = next(one for one in samples.ENDINGS if text.endswith(one))[:-1]
        span = placed(text.index(end), text.index(end) + len(end), "WHEN", end, text)
        return Fields(item=text, title=title[0]), {"spans": of_spans([span]), "topic": title[1]}

    texts, titles = [text.replace(" the ", "  the ", 1) for text, _ in samples.sentences(70)], samples.sentences(150)
    pairs = [*map(task, texts, titles[70:]), task(texts[-1], titles[0]), task(texts[-1], titles[139])]
    project = MirroredProject(view(TITLE, TEXT, PLACES, TOPIC), pairs, audit_share=0)
    project.label(range(1, 51))
    project.cycle()
    spans, topic = project.store.targets(1)
    assert sum(right(project, topic.name, "topic")) >= 18
    for one in places(project):
        text, found = project.tasks[one.task_id]["data"]["item"], as_spans(one.said(spans.name)[0])
        assert found and all(text[span.start : span.end] == span.text for span in found)
    assert [one.task_id for one in places(project) if one.flag == "duplicate"] == [72]


def test_a_task_that_lacks_one_of_its_inputs_is_read_and_one_that_lacks_all_is_named():
    pairs = [(Fields(item=text, title=f"On {label}"), {"topic": label}) for text, label in samples.sentences(20)]
    odd = [(Fields(item="A gale is coming.", title=None), None), (Fields(item=None, title=None), None)]
    project = MirroredProject(view(TITLE, TEXT, TOPIC), [*pairs, *odd], audit_share=0)
    project.cycle()
    assert {one.task_id: one.flag for one in places(project) if one.task_id > 20} == {21: "", 22: "unreadable"}


@pytest.mark.parametrize(("sharing", "kept"), [(3, True), (60, False)])
def test_a_second_input_keeps_the_audit_and_the_versions(sharing, kept):
    """Unless so many tasks shared the first input that they were drawn as a few blocks."""
    titles = samples.sentences(180)
    pairs = [
        (Fields(item=titles[n // sharing][0], title=text), {"topic": titles[n // sharing][1]})
        for n, (text, _) in enumerate(titles)
    ]
    project = MirroredProject(view(TEXT, TOPIC), pairs, audit_share=0.3)
    project.cycle()
    project.label(labelled := range(1, 181, 4))
    project.cycle()
    before, old = audit_tasks(project), versions.all_versions(project.encoded().target)

    project.change(view(TITLE, TEXT, TOPIC))
    project.cycle()
    after, run = audit_tasks(project), project.trained()
    assert before & set(labelled) == after & set(labelled)
    assert (before == after) == kept
    assert not any(one.flag == "duplicate" for one in places(project))
    *earlier, new = versions.all_versions(run.target)
    assert [one.id for one in earlier] == [one.id for one in old]
    assert new.settings["inputs"] == ["title text", "item text"]
    assert earlier[-1].label_count
    for version in earlier:
        answers, _ = versions.load_version(run.target, run.data.corpus, version).answers(run.data.labelled)
        assert not version.label_count or answers == run.data.names(run.target, run.data.labelled)


def test_a_reference_of_only_the_labelled_input_teaches_and_is_kept_out_of_the_audit(tmp_path):
    known = samples.sentences(60)
    (file := tmp_path / "reference.jsonl").write_text("\n".join(json.dumps({"text": a, "label": b}) for a, b in known))
    pairs = [(Fields(item=text, title="Note"), {"topic": label}) for text, label in samples.sentences(100)]
    project = MirroredProject(view(TITLE, TEXT, TOPIC), pairs, audit_share=0.5, reference=str(file))
    project.cycle()
    [target] = project.store.targets(1)
    assert target.model_id and "The `reference` set holds only $item. Add the other inputs to it." in target.notes
    audited = {project.tasks[one.task_id]["data"]["item"] for one in places(project) if one.audit}
    assert audited and not audited & dict(known).keys()
