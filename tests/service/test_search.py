"""Searching the pool, sending tasks to the front, and seeking a class in a project."""

import pytest

from labelsift.core import InputError, NotFoundError
from labelsift.cycle import stored_queue
from labelsift.cycle.search import answer_searches
from labelsift.service import finish, front, projects, search
from labelsift.service.search import Query
from tests.support import samples
from tests.support.forms import hidden, signed_in_client
from tests.support.mirror import Fields, MirroredProject


@pytest.fixture
def project():
    project = MirroredProject.of_digits(200, audit_share=0.2)
    project.cycle()
    return project


def audit_places(project):
    return [(line.rank, line.id) for line in project.queue() if line.reason.startswith("audit")]


def pool_of(project):
    return [line.id for line in project.queue() if not line.reason.startswith("audit") and not line.flag]


def hits(project, **query):
    return search.search_now(project.installation, 1, Query(**query))


def test_an_example_finds_its_like_and_neither_audit_tasks_nor_labelled_ones(project):
    audit = [task for _, task in audit_places(project)]
    example, *zeros = (task for task in pool_of(project) if project.truth[task] == "0")
    project.label(zeros[:2])
    found = [line.id for line in hits(project, like=example)]
    assert {project.truth[task] for task in found[:5]} == {"0"}
    assert set(found) == set(project.tasks) - {example, *zeros[:2], *audit}
    for query, cause in [
        ({"like": audit[0]}, "is an audit task"),
        ({"like": 999}, "no task 999"),
        ({"words": "zero"}, "knows no words. Search by an example"),
        ({"words": " "}, "Give either"),
        ({"words": "a" * 501}, "at most 500"),
    ]:
        with pytest.raises(InputError, match=cause):
            hits(project, **query)


def test_tasks_with_several_inputs_are_found_by_meaning(warm):
    config = samples.with_title(samples.config("text", "ab"))
    project = MirroredProject(config, [(Fields(item=text, title="Note"), one) for text, one in samples.sentences(60)])
    project.cycle()
    assert {project.truth[line.id] for line in hits(project, words="something to eat")[:5]} == {"food"}


def test_an_input_that_is_empty_neither_helps_nor_hides_a_task_in_a_search(warm):
    config = samples.with_title(samples.config("text", "ab"))
    sentences = samples.sentences(120)
    others = (text for text, topic in samples.sentences(400)[120:] if topic != "food")
    pairs = [(Fields(item=text, title=next(others) if n % 2 else ""), one) for n, (text, one) in enumerate(sentences)]
    (project := MirroredProject(config, pairs)).cycle()
    found = [line.id for line in hits(project, words="something to eat")[:20]]
    assert {project.truth[task] for task in found} == {"food"}
    assert 5 <= sum(task % 2 for task in found) <= 15


def test_a_caption_that_all_pictures_share_makes_none_close_in_meaning(warm):
    config = samples.with_title(samples.config("image", "0123456789"))
    pairs = [(Fields(item=picture, title="Which digit is this?"), one) for picture, one in samples.digit_uris(30)]
    (project := MirroredProject(config, pairs, encoder="+gradients")).cycle()
    assert hits(project, words="seven") == []


def test_words_find_the_tasks_that_have_them_and_then_those_close_in_meaning(warm):
    project = MirroredProject(samples.config("text", "ab"), samples.sentences(120))
    project.cycle()
    said = {task: project.tasks[task]["data"]["item"] for task in pool_of(project)}
    having, found = {task for task, text in said.items() if "risotto" in text}, hits(project, words="RISOTTO")
    assert having
    assert {line.id for line in found[: len(having)]} == having
    assert [line.reason for line in found[len(having) - 1 :][:2]] == ["has the words", "is close in meaning"]
    assert {project.truth[line.id] for line in hits(project, words="something to eat (.*")[:5]} == {"food"}


def test_the_worker_answers_searches_and_keeps_the_latest(project, monkeypatch):
    monkeypatch.setattr(search, "KEPT", 2)
    ours, example = project.installation, pool_of(project)[0]
    old, bad, good = (search.request_search(ours, 1, Query(like=task)) for task in (example, 999, example))
    assert search.found(ours, 1, good).waiting
    answer_searches(ours)
    assert "no task 999" in search.found(ours, 1, bad).error
    found = search.found(ours, 1, good).hits
    assert found == hits(project, like=example)
    project.label([found[0].id])
    assert search.found(ours, 1, good).hits[0].id == found[1].id
    with pytest.raises(NotFoundError, match="Search again"):
        search.found(ours, 1, old)


def test_sent_tasks_go_first_until_they_are_labelled_and_the_audit_does_not_move(project):
    ours, audit, before = project.installation, audit_places(project), pool_of(project)
    front.send(ours, 1, before[-3:])
    sent = front.send(ours, 1, [before[-9], audit[-1][1], 999])
    assert sent.left_out == {audit[-1][1]: "audit tasks, whose order must stay random", 999: "not in this project"}
    assert not stored_queue.is_current(project.encoded().data)
    project.cycle()
    assert pool_of(project) == [before[-9], *before[-3:], *before[:-9], *before[-8:-3]]
    assert audit_places(project) == audit

    front.take_back(ours, 1)
    project.cycle()
    assert pool_of(project) == before
    front.send(ours, 1, before[-2:])
    project.label(before[-1:])
    assert front.at_the_front(ours, 1) == [before[-2]]
    with pytest.raises(InputError, match="Left out as labelled already"):
        front.send(ours, 1, before[-1:])


def test_a_sent_task_loses_its_flag_except_while_the_pool_is_being_finished(project):
    project.add([(project.tasks[pool_of(project)[0]]["data"]["item"], "0")])
    project.sync()
    project.cycle()
    assert (project.queue()[-1].id, project.queue()[-1].flag) == (201, "duplicate")
    front.send(project.installation, 1, [201])
    project.cycle()
    assert (pool_of(project)[0], len(project.queue())) == (201, 201)
    finish.start(project.installation, 1, 0.1)
    project.cycle()
    assert (project.queue()[-1].id, project.queue()[-1].flag) == (201, "duplicate")


def test_the_overview_offers_to_seek_a_scarce_class_and_the_audit_does_not_move(project):
    sevens = [task for task in pool_of(project) if project.truth[task] == "7"]
    project.label([sevens[0], *[task for task in pool_of(project) if task not in sevens][:90]])
    project.change(selector="margin")
    project.cycle()
    audit, admin = audit_places(project), signed_in_client()
    page = admin.get("/projects/1")
    assert "<b>7</b> has only 1 training label." in page.text
    page = admin.post("/projects/1/seek", data={name: hidden(page)[name] for name in ("token", "back", "classes")})
    assert project.cycle().ranked_by == "seek"
    assert set(pool_of(project)[:5]) <= set(sevens)
    assert audit_places(project) == audit
    admin.post("/projects/1/stop-seeking", data=hidden(page))
    assert (project.status().selector, "seek.classes" in project.status().options) == ("margin", False)


def test_a_class_that_the_project_lacks_is_refused_and_one_that_is_removed_stops_nothing(project):
    with pytest.raises(InputError, match=r"no class '77' to seek\. Did you mean '7'"):
        projects.change_options(project.installation, 1, {"selector": "seek", "classes": "77"})
    projects.change_options(project.installation, 1, {"selector": "seek", "classes": "7"})
    project.change(samples.config("image", "012345689"))
    assert any("Nothing tells what 7 looks like" in note for note in project.cycle().notes)
    projects.change_options(project.installation, 1, {"window": 50})


def test_only_the_control_that_has_the_class_ranks():
    parity = '<Choices name="parity" toName="item"><Choice value="even"/><Choice value="odd"/></Choices></View>'
    config = samples.config("image", "0123456789").replace("</View>", parity)
    project = MirroredProject(config, samples.digit_uris(120), encoder="gradients", audit_share=0)
    project.change(selector="seek", classes="0")
    truth = project.truth
    project.label(range(1, 21), lambda task: {"label": truth[task], "parity": ("even", "odd")[int(truth[task]) % 2]})
    project.cycle()
    assert {truth[task] for task in pool_of(project)[:6]} == {"0"}
