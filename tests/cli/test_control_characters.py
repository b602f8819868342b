"""A terminal obeys control characters, so those in users' text are spelled out."""

import csv
import io
import logging
import sys

import pytest

from labelsift.core.logs import start_logging
from labelsift.core.printable import printable
from labelsift.store.tables import Project
from tests.support import samples
from tests.support.mirror import MirroredProject

ODD, SPELLED = "a\x1b]0;b\x07\r\x9b2J\u202ec", r"a\x1b]0;b\x07\r\x9b2J\u202ec"


def test_ordinary_text_is_unchanged():
    text = "café 👩‍🚀 日本語 می‌خواهم C:\\new [/bold]"
    assert printable(text) == text


def test_status_keeps_its_lines(product):
    with MirroredProject(samples.config("text", "ab"), []).store.changing(Project, 1) as project:
        project.title, project.cycle_error, project.notes = f"{ODD}\nProject 2", ODD, [ODD]
    shown = product("status", 1)
    assert shown.startswith(f"Project 1, {SPELLED}\\nProject 2: active\n")
    assert shown.count(SPELLED) == 3


def test_errors_and_logs(product, capsys):
    assert SPELLED in product.refusal("rank", f"{ODD}\n.csv")
    start_logging()
    logging.getLogger("labelsift").warning("Project %d: %s", 1, f"{ODD}\n")
    assert capsys.readouterr().err.endswith(f"{SPELLED}\\n\n")


@pytest.mark.parametrize("on_a_terminal", [True, False])
def test_a_table_is_changed_only_for_a_terminal(product, monkeypatch, tmp_path, on_a_terminal):
    name = ODD.replace("\r", "")
    with (tmp_path / "pool.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "km"), (name, 1), ("other", 2)])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: on_a_terminal)
    shown = product("rank", "pool.csv", "--set=kind=numbers", "--selector=random")
    ids = {line["id"] for line in csv.DictReader(io.StringIO(shown))}
    assert ids == {SPELLED.replace("\\r", "") if on_a_terminal else name, "other"}
