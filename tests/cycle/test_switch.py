"""A project's encoders: the first choice, the switch to a dear one, and what status says."""

import base64
import threading

import pytest

import labelsift
from labelsift.core import InputError, UnreadableError
from labelsift.cycle import stored_queue, switch
from labelsift.media import Feed
from labelsift.media.corpus import Handling
from labelsift.media.text.choice import MULTILINGUAL_WORDS
from labelsift.networks import hub
from labelsift.project import versions
from labelsift.project.content_reader import ContentReader
from labelsift.service.export import export
from labelsift.store.tables import InputState
from tests.support import samples, stand_ins
from tests.support.mirror import MirroredProject
from tests.support.stand_ins import (
    ENGLISH,
    LARGE_ENGLISH,
    LARGE_MULTILINGUAL,
    MULTILINGUAL,
    PHOTOS,
    SMALL_PICTURES,
    WIDEST,
)

pytestmark = pytest.mark.usefixtures("tiny_hub")
TOPICS = samples.config("text", sorted({*samples.SUBJECTS, "travel", "food"}))


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr("labelsift.compute.machine.memory", lambda: 2e9)


def of_photos(count=30):
    pairs = [
        (f"data:image/png;base64,{base64.b64encode(samples.encoded(picture)).decode()}", label)
        for picture, label in stand_ins.photos(count)
    ]
    return MirroredProject(samples.config("image", ["red", "green"]), pairs, screen=False, audit_share=0.3)


def in_use(project):
    return project.encoded().target.source.encoder.name


def offers(project):
    return [note for note in project.status().notes if "encoder_choice=best" in note]


def test_the_cheap_encoder_serves_until_the_dear_one_has_every_task(monkeypatch, tmp_path):
    monkeypatch.setattr(switch, "SLICE_SECONDS", 0)
    monkeypatch.setattr(Handling, "chunk_size", 20)
    (project := of_photos()).label(range(1, 21))
    first = project.cycle()
    assert first.encoders[0].startswith(f"{SMALL_PICTURES} for now. {PHOTOS} takes over")
    export(project.installation, 1, tmp_path / "before", onnx=False)

    assert project.review()
    assert "20 of 30 tasks" in project.status().encoders[0]
    assert (in_use(project), project.cycle().model_id) == (SMALL_PICTURES, first.model_id)
    assert project.review()
    after = project.cycle()
    assert not project.review()
    assert after.encoders[0].startswith(f"{PHOTOS}, since")
    assert any("includes what the switch" in note for note in after.notes)
    assert after.gain is not None
    known = versions.all_versions(project.encoded().target)
    assert [one.settings["encoder"] for one in known] == [SMALL_PICTURES, PHOTOS]

    export(project.installation, 1, tmp_path / "after", onnx=False)
    pictures, labels = zip(*stand_ins.photos(4), strict=True)
    for name in ("before", "after"):
        assert tuple(one.answer for one in labelsift.load(tmp_path / name).predict(pictures)) == labels


def test_a_switch_ranks_again_even_without_a_model():
    project = MirroredProject(TOPICS, stand_ins.german(20), screen=False, encoder_choice="small")
    project.cycle()
    project.change(encoder_choice="best")
    project.cycle()
    assert stored_queue.is_current(project.encoded().data)
    assert project.review()
    assert not stored_queue.is_current(project.encoded().data)


def test_without_a_download_the_best_that_can_be_had_goes_on(monkeypatch):
    download, offered = hub._download, {ENGLISH}

    def from_a_poor_hub(name):
        if name not in offered:
            raise InputError("no network")
        return download(name)

    monkeypatch.setattr(hub, "_download", from_a_poor_hub)
    first = (project := MirroredProject(TOPICS, stand_ins.german(20), screen=False)).cycle()
    assert any(note.startswith(f"The encoder {MULTILINGUAL} could not be downloaded") for note in first.notes)
    texts, asked = (
        labelsift.Data(texts=stand_ins.GERMAN, labels=["a", "b"]),
        {"screen": False, "encoder_choice": "best"},
    )
    for name, lacking in ((ENGLISH, MULTILINGUAL), (MULTILINGUAL, LARGE_MULTILINGUAL)):
        offered.add(name)
        assert project.review() == (name != ENGLISH)
        assert not project.review()
        assert in_use(project) == name
        assert any(
            f"could not be downloaded from Hugging Face, so {name} goes on" in one for one in project.status().notes
        )
        [said] = labelsift.rank(texts, options=asked).encoders
        assert said.startswith(f"The encoder is {name}, since {lacking} could not be downloaded")
    offered.add(LARGE_MULTILINGUAL)
    assert project.review()
    assert in_use(project) == LARGE_MULTILINGUAL
    assert not any("downloaded" in note for note in project.status().notes)


@pytest.mark.parametrize(("gone", "expected"), [(range(1, 200, 25), LARGE_MULTILINGUAL), (range(1, 200, 2), ENGLISH)])
def test_a_few_lost_tasks_do_not_stop_a_switch_and_many_make_it_wait(monkeypatch, gone, expected):
    project, read = MirroredProject(TOPICS, stand_ins.german(200), encoder_choice="small"), ContentReader.read
    project.encoded()
    project.change(encoder_choice="best")

    def failing(reader, task_id, inputs):
        if task_id in gone:
            raise UnreadableError("its file is gone")
        return read(reader, task_id, inputs)

    monkeypatch.setattr(ContentReader, "read", failing)
    monkeypatch.setattr(Handling, "chunk_size", 20)
    assert project.review() == (expected == LARGE_MULTILINGUAL)
    assert (project.status().counts.unread, in_use(project)) == (0, expected)
    assert len(project.encoded().data.ids) == 200 - len(gone) * (expected == LARGE_MULTILINGUAL)


def test_a_long_download_does_not_hold_up_cycles(monkeypatch):
    (project := of_photos(4)).encoded()
    ended = threading.Event()
    monkeypatch.setattr(switch, "unavailable", lambda name: ended.wait(60) and "")
    with monkeypatch.context() as patch:
        patch.setattr(switch, "DOWNLOAD_SECONDS", 0)
        assert project.review()
    assert "being downloaded" in project.status().encoders[0]
    ended.set()
    assert project.review()
    assert in_use(project) == PHOTOS


def test_without_a_gpu_english_texts_are_offered_the_large_encoder_and_get_it_when_asked(monkeypatch):
    monkeypatch.setenv("LABELSIFT_DEVICE", "cpu")
    (project := MirroredProject(TOPICS, samples.sentences(30), screen=False)).label(range(1, 13))
    [said] = project.cycle().encoders
    assert said.startswith(
        f"{ENGLISH}, since the texts are in English and there is no GPU. A switch to {LARGE_ENGLISH}"
    )
    assert not project.review()
    project.change(encoder_choice="best")
    assert project.review()
    assert project.cycle().encoders == [f"{LARGE_ENGLISH}, since the texts are in English."]


@pytest.mark.parametrize(
    ("pool", "language", "dear"),
    [(stand_ins.german, "German", LARGE_MULTILINGUAL), (stand_ins.swahili, "Swahili", WIDEST)],
)
def test_other_languages_start_with_the_small_multilingual_encoder(pool, language, dear):
    project, why = MirroredProject(TOPICS, pool(20), screen=False), f"since the texts are in {language}."
    assert project.cycle().encoders == [f"{MULTILINGUAL} for now. {dear} takes over when it is ready, {why}"]
    assert in_use(project) == MULTILINGUAL
    assert project.review()
    assert (after := project.cycle()).encoders == [f"{dear}, {why}"]
    assert not any("trained on" in note for note in after.notes)
    assert not project.review()


def test_a_small_machine_keeps_the_small_multilingual_encoder_and_is_told_what_it_lacks(small_machine):
    (project := MirroredProject(TOPICS, stand_ins.swahili(10), screen=False)).cycle()
    assert not project.review()
    status = project.status()
    assert status.encoders[0].startswith(f"{MULTILINGUAL}, since the texts are in Swahili and this machine has only")
    assert f"A switch to {WIDEST} would read Swahili" in status.encoders[0]
    assert any(note.startswith(f"{MULTILINGUAL} was not trained on Swahili") for note in status.notes)


@pytest.mark.parametrize("later", [stand_ins.german, stand_ins.swahili])
def test_a_small_machine_is_offered_the_small_encoder_for_later_languages(small_machine, later):
    (project := MirroredProject(TOPICS, samples.sentences(40), screen=False)).cycle()
    project.add(later(20))
    project.sync()
    assert not project.review()
    [offer] = [note for note in project.status().notes if "A switch" in note]
    assert offer.endswith(f"knows only English: labelsift connect 1 --set encoder={MULTILINGUAL}")
    assert ("was not trained on Swahili" in offer) == (later is stand_ins.swahili)


def test_later_languages_are_told_and_the_admin_switches(monkeypatch):
    monkeypatch.setenv("LABELSIFT_DEVICE", "cpu")
    (project := MirroredProject(TOPICS, samples.sentences(40), screen=False)).cycle()
    assert not project.review()
    assert not offers(project)
    project.add(stand_ins.german(20))
    project.sync()
    assert not project.review()
    assert in_use(project) == ENGLISH
    assert offers(project)[0].startswith(
        f"The texts are in English and German. A switch to {LARGE_MULTILINGUAL} would read"
    )
    project.change(encoder_choice="best")
    assert project.review()
    assert (in_use(project), offers(project)) == (LARGE_MULTILINGUAL, [])


def test_a_project_from_before_the_choice_keeps_its_encoder():
    (project := of_photos(10)).cycle()
    [(name, profile)] = project.encoded().context.profiles.items()
    with project.store.changing(InputState, 1, name) as stored:
        stored.profile, stored.encoders = {key: profile[key] for key in ("width", "height", "grey")}, None
    assert not project.review()
    assert in_use(project) == SMALL_PICTURES
    assert PHOTOS in offers(project)[0]


def test_a_profile_without_the_shares_of_its_languages_is_surveyed_again():
    project = MirroredProject(TOPICS, stand_ins.german(40) + stand_ins.swahili(6), screen=False, encoder_choice="best")
    project.review()
    [(name, profile)] = project.encoded().context.profiles.items()
    assert (in_use(project), len(profile["languages"])) == (LARGE_MULTILINGUAL, 2)
    with project.store.changing(InputState, 1, name) as stored:
        stored.profile = {key: value for key, value in profile.items() if key != "shares"}
    assert not project.review()
    assert in_use(project) == LARGE_MULTILINGUAL


def test_spans_get_an_encoder_of_words():
    config = '<View><Text name="item" value="$item"/><Labels name="s" toName="item"><Label value="A"/></Labels></View>'
    project = MirroredProject(config, stand_ins.german(10), screen=False)
    assert in_use(project) == ENGLISH
    assert project.review()
    assert in_use(project) == MULTILINGUAL_WORDS


def test_the_chunks_of_a_switch_grow_while_they_are_quick(monkeypatch):
    project, sizes, store = MirroredProject(TOPICS, stand_ins.german(200), encoder_choice="small"), [], Feed.store
    project.encoded()
    project.change(encoder_choice="best")
    monkeypatch.setattr(Handling, "chunk_size", 10)
    monkeypatch.setattr("labelsift.media.corpus.QUICK", 1000)
    monkeypatch.setattr(
        Feed, "store", lambda feed, keys, contents: sizes.append(len(keys)) or store(feed, keys, contents)
    )
    assert project.review()
    assert (sizes[0], max(sizes), sum(sizes)) == (10, 40, 200)
    assert in_use(project) == LARGE_MULTILINGUAL
