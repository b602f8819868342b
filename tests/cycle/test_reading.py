"""Tasks whose files come late, vanish, or decode to other pixels than they once did."""

import shutil

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import select, update

from labelsift.core.errors import UnreadableError
from labelsift.cycle import encode
from labelsift.media import MEDIA
from labelsift.project import content_reader
from labelsift.store.database import Store
from labelsift.store.tables import Membership, Task
from labelsift_connectors.label_studio import busy_hosts
from tests.releases import files, state
from tests.support import samples
from tests.support.clock import Clock
from tests.support.mirror import MirroredProject
from tests.support.web import web_server

CONFIG = samples.config("image", "0123456789")
DIGITS = samples.digits(40)


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch, busy_hosts, content_reader, encode)


@pytest.fixture
def hosted(monkeypatch):
    """A project whose pictures are on a web server. `faults` holds other replies, by task."""
    monkeypatch.setenv("LABELSIFT_ALLOWED_HOSTS", "127.0.0.1")
    faults = {}

    def answer(request):
        return faults.get(task := int(request.path[1:])) or (200, {}, DIGITS[task - 1][0])

    with web_server(answer) as (url, seen):
        pairs = [(f"{url}/{task}", label) for task, (_, label) in enumerate(DIGITS, 1)]
        project = MirroredProject(CONFIG, pairs, encoder="gradients", audit_share=0)
        project.faults, project.seen = faults, seen
        yield project


def sides(project):
    member = select(Task.id, Membership.audit).join(Membership, Membership.key == Task.key)
    return dict(project.store.rows(member))


def read_again(project):
    """As a migration asks for it."""
    project.store.write(update(Task).values(tries=1))
    return project.encoded()


def test_tasks_on_a_busy_host_wait_and_are_not_flagged(hosted, clock, caplog):
    hosted.faults |= dict.fromkeys(hosted.tasks, (429, {"retry-after": 600}, b""))
    hosted.label(range(1, 11))
    run = hosted.encoded()
    assert (len(run.data.waiting), run.data.unreadable, run.data.lost, run.data.complete) == (30, {}, "", False)
    assert len(hosted.seen) <= 8  # one for each thread
    assert "40 tasks will be read later, since 127.0.0.1 is busy" in caplog.text
    assert encode.next_read(run.context) == clock.now + 600

    hosted.faults.clear()
    clock.sleep(600)
    run = hosted.encoded()
    assert (len(run.data.pool), len(run.data.labelled), encode.next_read(run.context)) == (30, 10, None)


def test_a_file_that_its_storage_keeps_failing_to_give_is_flagged_in_the_end(hosted, clock):
    hosted.faults[7] = 424, {}, b""
    for _ in range(content_reader.PATIENCE - 1):
        run = hosted.encoded()
        assert (run.data.waiting, len(run.data.pool)) == ([7], 39)
        clock.now = encode.next_read(run.context)
    assert "storage" in hosted.encoded().data.unreadable[7]


def test_all_files_that_have_vanished_are_found_in_one_pass(hosted):
    corpus = hosted.encoded().data.corpus
    shutil.rmtree(hosted.store.cache)
    hosted.faults |= dict.fromkeys(lost := range(2, 40, 3), (404, {}, b""))
    with pytest.raises(UnreadableError):
        corpus.embeddings(np.arange(40))
    assert hosted.store.all(select(Task.id).where(Task.problem.is_not(None)).order_by(Task.id)) == list(lost)


def test_a_task_that_cannot_be_read_again_keeps_its_label_and_arrays(hosted):
    hosted.label([3])
    hosted.encoded()
    shutil.rmtree(hosted.store.cache / "media")
    hosted.faults[3] = 404, {}, b""
    data = read_again(hosted).data
    assert (data.ids[data.labelled].tolist(), data.lost) == ([3], "")
    assert hosted.store.all(select(Task.id).where(Task.tries > 0)) == [3]


def test_a_picture_that_gets_other_pixels_stays_on_its_side(monkeypatch):
    project = MirroredProject(CONFIG, samples.digit_uris(40) * 2, encoder="gradients", audit_share=0.5)
    with monkeypatch.context() as patch:
        decode = MEDIA["image"].decode
        patch.setattr(MEDIA["image"], "decode", lambda self, raw: decode(self, raw).point(lambda shade: shade // 60))
        keys = set(project.encoded().data.corpus.keys)
    project.label(range(1, 21))
    before = sides(project)
    assert set(before.values()) == {0, 1}
    assert not keys & set(read_again(project).data.corpus.keys)
    assert sides(project) == before


@pytest.mark.parametrize("audit", [False, True])
def test_of_pictures_once_taken_for_one_the_labelled_stay_and_the_open_are_drawn(monkeypatch, audit):
    project = MirroredProject.of_digits(40, audit_share=0.5)
    with monkeypatch.context() as patch:
        patch.setattr(MEDIA["image"], "decode", lambda self, raw: Image.new("RGB", (8, 8), "white"))
        project.encoded()
    project.store.write(update(Membership).values(audit=audit))
    project.label(range(1, 11))
    read_again(project)
    after = sides(project)
    assert ({after[task] for task in range(1, 11)}, {after[task] for task in range(11, 41)}) == ({audit}, {0, 1})


def test_an_upgrade_reads_pictures_again_and_retries_what_was_unreadable(tmp_path):
    state.restore(files.RELEASES / "0.1.0", tmp_path)
    with state.database(tmp_path / "home" / "labelsift.db") as db:
        jpeg, *others = [id for [id] in db.execute("SELECT id FROM tasks WHERE value LIKE 'data:image/%' AND key > ''")]
        db.execute("UPDATE tasks SET value = '/data/upload/1/a.JPG' WHERE id = ?", [jpeg])
        db.execute("UPDATE tasks SET retry_at = 9e9")
    store = Store(tmp_path / "home")
    assert others
    assert set(store.all(select(Task.id).where(Task.tries > 0, Task.key.is_not(None)))) == set(others)
    assert set(store.all(select(Task.retry_at))) == {0}
