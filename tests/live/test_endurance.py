"""Kills, restarts, a full disk and a soak, under a real server. They take minutes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import internals, samples
from tests.support.faults import Killer, faulty, is_in_order
from tests.support.product import until
from tests.support.studio import result

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]


def start(sift, studio, count=200, labelled=20):
    project = studio.image_project(count, labelled=labelled)
    sift.connect(project, encoder="gradients", window=20, schedule="off", after_labels=0, audit_share=0)
    return project


def recovered(sift, project, labels):
    def done():
        status = sift.status(project)
        return (status["training_labels"], status["last_error"]) == (labels, None) and sift.rests(project)

    until(lambda: done() and is_in_order(sift, project, 10))


def worker(sift):
    children = Path(f"/proc/{sift.server.pid}/task").glob("*/children")
    return int("".join(file.read_text() for file in children).split()[0])


@pytest.mark.parametrize("victim", ["worker", "server"])
def test_a_kill_in_each_stage_and_halfway_through_a_window(sift, studio, victim):
    project, killer, labels, writes = start(sift, studio), Killer(sift), 20, []

    def kill_halfway(request):
        if request.command == "PATCH" and "predictions" in request.path and (writes.append(1) or len(writes) == 3):
            os.kill(sift.server.pid if victim == "server" else worker(sift), 9)
            killer.order.unlink()

    with faulty(sift, studio) as proxy:
        sift.serve()
        moments = ("cache", "head.safetensors", f"{project}.json", *internals.STAGES, "halfway")
        for moment in moments:
            recovered(sift, project, labels)
            project.label(sift.queue(project, 3))
            labels += 3
            killer.arm(moment, victim)
            proxy.fault = kill_halfway if moment == "halfway" else None
            if moment == "cache":
                project.add(samples.digit_uris(210)[200:])
            else:
                sift.http("POST", f"/api/v1/projects/{project}/cycles")
            until(killer.has_struck)
            if victim == "server":
                sift.server.wait()
                sift.serve()
        recovered(sift, project, labels)
        assert sum(bool(cycle["error"]) for cycle in sift.cycles(project)) == len(moments)
        assert sift.stop() == 0
    assert project.settings()[0] == "Sequential sampling"
    assert not list(sift.home.rglob("*.draft"))
    served = sift("queue", project)
    shutil.rmtree(sift.home / "cache")
    sift.connect(project, seed=0)
    assert sift("queue", project) == served


def test_label_studio_restarts(sift, studio):
    project = start(sift, studio)
    sift.serve()
    studio.stop()
    try:
        sift.http("POST", f"/api/v1/projects/{project}/cycles")
        until(lambda: "cannot reach" in (sift.status(project)["last_error"] or "") and sift.cycles(project)[0]["error"])
        assert sift.http("GET", "/ready").is_success
    finally:
        studio.start()
    recovered(sift, project, 20)


@pytest.mark.parametrize("status", [429, 500])
def test_a_server_recovers_by_itself_once_label_studio_answers_again(sift, studio, status):
    project = start(sift, studio, 60)
    with faulty(sift, studio) as proxy:
        sift.serve()
        recovered(sift, project, 20)
        proxy.fault = lambda request: (status, {"content-type": "text/html"}, b"<h1>Not now</h1>")
        project.label(sift.queue(project, 3))
        sift.http("POST", f"/api/v1/projects/{project}/cycles")
        until(lambda: str(status) in (sift.cycles(project)[0]["error"] or ""))
        proxy.fault = None
        recovered(sift, project, 23)
        sift.stop()


def test_the_disk_fills(sift, studio):
    sift.home.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", sift.home]).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        project = start(sift, studio)
        sift.serve()
        recovered(sift, project, 20)
        sift.connect(project, schedule="2s")
        rows, filler = project.predictions(), sift.home / "filler"
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(40 * 2**20))
        project.label(list(project.truth)[100:110])
        until(lambda: "disk is full" in sift.log.read_text())
        assert "disk is full" in sift.status(project)["last_error"]
        assert project.predictions() == rows
        filler.unlink()
        until(lambda: sift.status(project)["training_labels"] == 30)
        sift.connect(project, schedule="off")
        recovered(sift, project, 30)
        assert "Traceback" not in sift.log.read_text()
    finally:
        sift.stop()
        subprocess.run(["umount", "--lazy", sift.home], check=True)


def test_memory_files_and_disk_level_off_over_200_cycles(sift, studio):
    project = start(sift, studio, 400, labelled=230)
    annotation = project.submit(list(project.truth)[230])
    sift.connect(project, window=10)
    sift.set(LABELSIFT_POLL_SECONDS=10).serve()

    def usage():
        processes = [Path(f"/proc/{pid}") for pid in (sift.server.pid, worker(sift))]
        memory = sum(int((one / "statm").read_text().split()[1]) for one in processes) * os.sysconf("SC_PAGE_SIZE")
        disk = sum(file.stat().st_size for file in sift.home.rglob("*") if not file.name.endswith(("-wal", "-shm")))
        return memory / 2**20, sum(len(list((one / "fd").iterdir())) for one in processes), disk / 2**20

    marks = []
    for cycle in range(1, 201):
        studio.call("PATCH", f"annotations/{annotation}/", {"result": result(str(cycle % 10))})
        last = sift.cycles(project, 1)[0]["id"]
        sift.http("POST", f"/api/v1/projects/{project}/cycles")
        until(lambda last=last: (newest := sift.cycles(project, 1)[0])["id"] > last and newest["finished"])
        if cycle % 50 == 0:
            marks.append(usage())
    print("MB of memory, open files and MB on disk, each 50 cycles:", marks)
    assert not any(cycle["error"] for cycle in sift.cycles(project, 300))
    assert all(late - early < most for early, late, most in zip(marks[1], marks[3], (60, 8, 0.2), strict=True))
