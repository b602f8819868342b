"""Annotators in a real browser."""

import re
import shutil
import signal
import subprocess
import sys

import httpx
import pytest

from tests.support import editor, samples
from tests.support.product import until


@pytest.mark.parametrize(("data", "choice"), [("inbox", "Sales"), pytest.param("digits", "3", marks=pytest.mark.slow)])
def test_the_demo_serves_five_tasks_in_the_order_of_the_queue(
    product, browser, migrated_folder, tmp_path, data, choice
):
    folder, log = tmp_path / "demo", tmp_path / "demo.log"
    shutil.copytree(migrated_folder, folder / "label-studio")
    with log.open("w") as output:
        demo = subprocess.Popen(
            [sys.executable, "-m", "labelsift", "demo", "--folder", folder, "--data", data],
            stdout=output,
            stderr=output,
        )
    try:
        until(lambda: demo.poll() is not None or (folder / ".env").exists())
        assert demo.poll() is None, log.read_text()
        product.monkeypatch.delenv("LABELSIFT_HOME")
        product.monkeypatch.chdir(folder)
        until(lambda: demo.poll() is not None or "The queue is live" in log.read_text())
        url, project = re.search(r"Label Studio +(\S+)/projects/(\d+)", log.read_text()).groups()
        email, password = (re.search(rf"{name} +(\S+)", log.read_text())[1] for name in ("Email", "Password"))
        until(lambda: (status := product.status(project))["phase"] == "idle" and not status["counts"]["unread"])
        product("connect", project, "--set", "schedule=off")  # so that no retrain comes between the five
        until(lambda: product.rests(project))
        expected = product.queue(project, 5)

        with editor.signed_in(browser, url, email, password) as page:
            editor.label_all_tasks(page, url, project)
            assert [editor.submit(page, choice)[0]["task"] for _ in range(5)] == expected
    finally:
        demo.send_signal(signal.SIGINT)
        code = demo.wait(60)
    assert code == 0
    assert "Traceback" not in log.read_text()
    with pytest.raises(httpx.ConnectError):
        httpx.get(url)


@pytest.mark.parametrize("prefill", [pytest.param(False, marks=pytest.mark.slow), True])
def test_a_task_held_open_across_cycles_still_submits(sift, studio, browser, prefill, warm):
    project = studio.text_project(80, labelled=12)
    sift.connect(project, window=15, prefill=prefill, audit_share=0)
    first = sift.table("queue", project, "--limit", 1)[0]
    with editor.signed_in(browser, studio.url, studio.email, studio.password) as page:
        held = editor.label_all_tasks(page, studio.url, project)
        assert held == int(first["id"])
        other = studio.new_annotator()
        for _ in range(3):
            project.label_next(4, other)
            sift("cycle", project)
        ticked = [name for name in samples.SUBJECTS if page.locator(f'input[name="{name}"]').is_checked()]
        assert ticked == ([first["predicted"]] if prefill else [])
        saved, _ = editor.submit(page, None if prefill else "food")
    assert saved["task"] == held
    assert saved["result"][0]["value"]["choices"] == [first["predicted"] if prefill else "food"]
    assert (saved["parent_prediction"] is not None) == prefill
