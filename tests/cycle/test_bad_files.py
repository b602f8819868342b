"""A bad file costs only its task, and says why: through a whole `rank`, and through a project's cycles."""

import os
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import labelsift
from labelsift.decoders import capped
from labelsift.outputs import ENOUGH
from labelsift_connectors.label_studio import deadline
from tests.decoders.test_files import BAD
from tests.support import media_projects, samples
from tests.support.mirror import Fields, MirroredProject
from tests.support.recordings import audio, pdf, tone, video
from tests.support.web import web_server

GOOD, LABELLED, HUGE = 14, 10, 600 * 2**20
BLACK = np.zeros((10, 32, 32, 3), np.uint8)


def unreadable(*names):
    return {name: (BAD[name][1], "unreadable", BAD[name][2]) for name in names}


def pixel_bomb():
    return samples.encoded(Image.new("L", (16, 16)), "JPEG").replace(b"\0\x10\0\x10", (30_000).to_bytes(2) * 2)


FAULTS = {  # for each: what makes the file, its flag, and words of the reason
    "Audio": {
        "silent": (lambda: audio(np.zeros(8000)), "silent", "is silent"),
        **unreadable("garbage as sound", "hours of silence in a few bytes", "NaN"),
    },
    "Video": {
        "black": (lambda: video(BLACK), "blank-video", "one colour"),
        **unreadable("a video cut short", "an encrypted video", "hours of video", "huge frames"),
    },
    "Pdf": {
        "blank": (lambda: pdf("", ""), "blank-document", "pages are blank"),
        **unreadable("a PDF cut short", "a password"),
    },
    "image": {
        "blank": (lambda: samples.encoded(Image.new("RGB", (48, 48))), "blank", "one colour"),
        "cut short": (lambda: samples.digits(1)[0][0][:60], "unreadable", "damaged"),
        "huge": (pixel_bomb, "unreadable", "pixels"),
    },
}


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    return media_projects.save_encoders(tmp_path_factory.mktemp("encoders"))


def good_files(name):
    """Content, suffix and label."""
    tasks = media_projects.tasks(media_projects.CASES[name], GOOD, lambda *file: file)
    return [(*data["item"], label) for data, label in tasks]


def faults_of(name, good):
    """Those of that medium, and those that any can have."""
    made = {fault: (make(), flag, words) for fault, (make, flag, words) in FAULTS[name].items()}
    return made | {"empty": (b"", "unreadable", "empty"), "copy": (good[0][0], "duplicate", "copy of a labelled task")}


def assert_only_the_bad_go_last(lines, good, faults):
    """A line is an id, a flag, its reason and an answer."""
    assert {(id, answer) for id, flag, _, answer in lines[: len(good)] if not flag} == set(good.items())
    assert {id: flag for id, flag, *_ in lines[len(good) :]} == {id: flag for id, (_, flag, _) in faults.items()}
    for id, _, reason, _ in lines[len(good) :]:
        assert faults[id][2] in reason


@pytest.mark.parametrize("name", FAULTS)
def test_in_a_folder(name, encoders, product):
    good = good_files(name)
    suffix = good[0][1]
    faults = {f"{fault}.{suffix}": about for fault, about in faults_of(name, good).items()}
    faults[f"oversized.{suffix}"] = b"", "unreadable", "larger than"
    files = {f"pool/{id}": content for id, (content, *_) in faults.items()}
    for n, (content, _, label) in enumerate(good):
        files[f"known/{label}/{n}.{suffix}" if n < LABELLED else f"pool/{n}.{suffix}"] = content
    for path, content in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)
    os.truncate(f"pool/oversized.{suffix}", HUGE)
    encoder = media_projects.CASES[name].encoder.format(**encoders)
    lines = product.table("rank", "pool", "--labeled", "known", f"--set=encoder={encoder}")
    assert_only_the_bad_go_last(
        [(line["id"], line["flag"], line["reason"], line["predicted"]) for line in lines],
        {f"{n}.{suffix}": good[n][2] for n in range(LABELLED, GOOD)},
        faults,
    )


def endless(request, start):
    request.wfile.write(start)
    while True:
        request.wfile.write(b"." * 100)
        time.sleep(0.02)


@pytest.mark.parametrize("name", ["Audio", *(pytest.param(name, marks=pytest.mark.slow) for name in list(FAULTS)[1:])])
def test_in_a_project(name, encoders, monkeypatch):
    monkeypatch.setenv("LABELSIFT_ALLOWED_HOSTS", "127.0.0.1")
    good, case = good_files(name), media_projects.CASES[name]
    streams = [
        (f"HTTP/1.1 200 OK\r\ncontent-length: {HUGE}\r\n\r\n", "unreadable", "larger than 500 MB"),
        ("HTTP/1.1 200 OK\r\n\r\n", "unreadable", "its download took more than"),
    ]
    faults = dict(enumerate([*faults_of(name, good).values(), *streams], GOOD + 1))
    served = [file[0] for file in (*good, *faults.values())]

    def answer(request):
        content = served[int(request.path[1:])]
        return endless(request, content.encode()) if isinstance(content, str) else (200, {}, content)

    monkeypatch.setattr(deadline, "FIRST_SECONDS", 4)
    with web_server(answer) as (url, _):
        pairs = [(Fields(item=f"{url}/{n}"), media_projects.CLASSES[n % 2]) for n in range(len(served))]
        encoder = case.encoder.format(**encoders)
        project = MirroredProject(media_projects.config(case.tags), pairs, encoder=encoder, audit_share=0)
        project.label(range(1, LABELLED + 1))
        project.cycle()
    assert_only_the_bad_go_last(
        [(line.id, line.flag, line.reason, line.predicted) for line in project.queue()],
        {n + 1: good[n][2] for n in range(LABELLED, GOOD)},
        faults,
    )


def test_silence_goes_last_even_if_it_is_most_of_the_pool(encoders):
    files = [audio(np.zeros(4000 + n)) for n in range(25)] + [audio(tone(440))]
    ranking = labelsift.rank(labelsift.Data(inputs=files, media=["audio"]), options={"encoder": str(encoders["sound"])})
    assert [line.flag or None for line in ranking] == [None, *["silent"] * 25]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Audio", "Video", "Pdf", "TimeSeries"])
def test_the_checks_against_labels_use_what_the_medium_has(name, encoders):
    case = media_projects.CASES[name]
    tasks = media_projects.tasks(case, ENOUGH + 20, lambda content, _: content)
    np.random.default_rng(0).shuffle(tasks)
    files, labels, media = [data["item"] for data, _ in tasks], [label for _, label in tasks], [case.media["item"]]
    ranking = labelsift.rank(
        labelsift.Data(inputs=files[:10], media=media),
        labeled=labelsift.Data(inputs=files[10:], media=media, labels=labels[10:]),
        options={"encoder": case.encoder.format(**encoders) or None, "false_alarms": 0.1},
    )
    assert not any("wait for" in note for note in ranking.notes)
    assert {line.flag for line in ranking if line.flag} <= {"neighbours", "autoencoder"}
    assert sum(not line.flag for line in ranking) >= 7


def page_within_pages():
    """A small PDF whose one page draws a form, which draws the next ten times, and so on: a billion in all."""
    objects = "".join(
        f"{10 + n} 0 obj\n<</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X {11 + n} 0 R>>>>/Length 60>>\n"
        f"stream\n{'/X Do ' * 10}\nendstream\nendobj\n"
        for n in range(9)
    )
    file = pdf(") Tj ET /X Do BT (").replace(b"<</Font<<", b"<</XObject<</X 10 0 R>>/Font<<")
    return file.replace(b"xref\n0", objects.encode() + b"xref\n0")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seconds", "memory", "words"), [(1, 2**31, "took more than 1 s"), (60, 2**28, "256 MB")], ids=["time", "memory"]
)
def test_a_file_that_meets_the_cap(seconds, memory, words, encoders, product, monkeypatch):
    capped.CHILDREN.stop()  # one from an earlier test may already be over this cap
    monkeypatch.setattr(capped, "SECONDS", seconds)
    monkeypatch.setattr(capped, "MEMORY", memory)
    Path("pool").mkdir()
    for n, content in enumerate([page_within_pages(), *(file[0] for file in good_files("Pdf")[:4])]):
        Path(f"pool/{n}.pdf").write_bytes(content)
    *lines, last = product.table("rank", "pool", "--set=encoder={image},{text}".format(**encoders))
    assert [line["flag"] for line in lines] == [""] * 4
    assert (last["id"], last["flag"], words in last["reason"]) == ("0.pdf", "unreadable", True)
