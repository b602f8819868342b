"""A Dask scheduler and two workers on loopback, over TLS."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from distributed import Client, Security

from labelsift import Data
from labelsift.compute import cluster
from labelsift.core import no_progress
from labelsift.core.settings import load_settings
from labelsift.media import MEDIA
from labelsift.models.finetune.loop import Split
from labelsift.models.finetune.run import run_fine_tune
from tests.support import internals, media_projects, samples, stand_ins
from tests.support.faults import is_in_order
from tests.support.inputs import RAW, TINY
from tests.support.models import run_of
from tests.support.product import until
from tests.support.scheduler import address_in, scheduler_arguments

pytestmark = pytest.mark.slow


@pytest.fixture
def dask(tmp_path):
    made, file = Security.temporary(), tmp_path / "scheduler.json"
    (cert := tmp_path / "cert.pem").write_text(made.tls_ca_file)
    (key := tmp_path / "key.pem").write_text(made.tls_client_key)
    tls = [
        "--tls-ca-file",
        cert,
        "--tls-cert",
        cert,
        "--tls-key",
        key,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    started = []

    def start(*arguments):
        """With an empty folder of its own, no settings of ours, and no way to download a model."""
        (folder := tmp_path / f"node{len(started)}").mkdir()
        own = {"HOME": folder, "HF_HOME": folder, "TMPDIR": folder, "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
        own |= {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        with (folder / "log").open("wb") as log:
            started.append(
                subprocess.Popen([sys.executable, "-m", "dask", *arguments, *tls], env=own, cwd=folder, stderr=log)
            )
        return started[-1]

    def worker():
        return start("worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--memory-limit", "0")

    try:
        start(*scheduler_arguments("tls", file))
        address = address_in(file)
        workers = [worker(), worker()]
        with Client(address, security=made, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield (
                client,
                workers,
                {
                    "LABELSIFT_CLUSTER": address,
                    "LABELSIFT_CLUSTER_CA": cert,
                    "LABELSIFT_CLUSTER_CERT": cert,
                    "LABELSIFT_CLUSTER_KEY": key,
                },
            )
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_ranks_as_the_local_worker_does_though_a_worker_dies(sift, studio, dask, tmp_path, monkeypatch):
    client, workers, settings = dask
    project = studio.image_project(300)
    project.add(samples.digit_uris(510)[300:], labelled=True)
    internals.limit(monkeypatch, image_chunk=16)
    sift.connect(project, audit_share=0, window=10, selector="margin", finetune_epochs=1)
    local = {line["id"]: (line["flag"], float(line["score"])) for line in sift.table("queue", project)}
    sift("disconnect", project)

    def kill_one_at_work():
        until(lambda: len(list(tmp_path.glob("node*/labelsift-*/*/model"))) == 2 and all(client.processing().values()))
        workers[0].kill()

    sift.set(**settings, LABELSIFT_HOME=tmp_path / "second")
    (killer := threading.Thread(target=kill_one_at_work)).start()
    sift.connect(project, audit_share=0, window=10, selector="margin", finetune_epochs=1)
    killer.join()
    assert workers[0].wait(60)
    remote = {line["id"]: (line["flag"], float(line["score"])) for line in sift.table("queue", project)}
    assert {task: flag for task, (flag, _) in remote.items()} == {task: flag for task, (flag, _) in local.items()}
    assert [remote[task][1] for task in local] == pytest.approx([score for _, score in local.values()], abs=5e-3)

    sent, submit = [], Client.submit
    monkeypatch.setattr(
        Client,
        "submit",
        lambda self, run, work, **more: sent.append(studio.token.encode() in work) or submit(self, run, work, **more),
    )
    assert "Fine-tuned version" in sift.attempt("finetune", project).err
    assert sent
    assert not any(sent)

    workers[1].kill()
    monkeypatch.setattr(cluster, "PATIENCE", 0)
    until(lambda: not client.nthreads())
    assert sift.attempt("cycle", project).code == 1
    assert "has no workers" in sift.status(project)["last_error"]
    sift.serve()
    for _ in range(2):
        expected = sift.queue(project, 8)
        until(lambda: is_in_order(sift, project))
        assert project.label_next(5) == expected[:5]
        project.label(expected[5:])
    assert "cannot be reached" in sift.set(LABELSIFT_CLUSTER_KEY=tmp_path / "none").attempt("doctor").out


@pytest.mark.parametrize("name", ["video", "pdf", "audio"])
def test_workers_encode_other_media_as_we_do(name, sift, dask, tmp_path):
    medium = MEDIA[name]()
    contents, chosen = list(map(medium.decode, RAW[name])), TINY[name].format(**media_projects.save_encoders(tmp_path))

    def embeddings(cache):
        corpus = medium.corpus(list(map(medium.key, contents)), contents.__getitem__, encoder, tmp_path / cache)
        return corpus.embeddings(np.arange(len(contents)))

    encoder = medium.encoder(chosen, None, "cpu")
    sift.set(**dask[2])
    with cluster.connected(load_settings()):
        remote = embeddings("remote")
    assert len(list(tmp_path.glob("node*/labelsift-*/*"))) == 2
    assert remote == pytest.approx(embeddings("local"), abs=2e-3)


def test_a_fine_tune_gets_photos_at_the_encoders_size(sift, dask, tmp_path, monkeypatch):
    photos, labels = zip(*stand_ins.photos(28, side=600), strict=True)
    encoder = media_projects.save_encoders(tmp_path)["image"]
    run = run_of(Data(images=photos, labels=labels), encoder=str(encoder), image_size=32)
    model, split = run.after(run.pool, run.pool[:0]).train(), Split.of(run.corpus.keys_of, run.pool, run.reference)
    sent, submit = [], Client.submit
    monkeypatch.setattr(Client, "submit", lambda *given, **more: sent.append(len(given[2])) or submit(*given, **more))
    sift.set(**dask[2])
    (folder := tmp_path / "tuned").mkdir()
    with cluster.connected(load_settings()):
        run_fine_tune(model, run.codes, split, folder, no_progress, epochs=1, rate=None, seed=0)
    assert (folder / "model.safetensors").is_file()
    assert 0 < sum(sent) < 600 * 600 * 3
