"""What earlier releases wrote still opens, and what they promised still holds. Their folders are never edited."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import labelsift
from tests.releases.compare import assert_holds
from tests.releases.files import releases_with
from tests.releases.promises import promises
from tests.support import samples


def every_release_with(file):
    return pytest.mark.parametrize("release", releases_with(file), ids=lambda folder: folder.name)


@every_release_with("seen.json")
def test_its_state_folder_opens_whole(product, release):
    shutil.copytree(release / "home", product.home)
    with closing(sqlite3.connect(product.home / "labelsift.db")) as database:
        database.executescript((product.home / "labelsift.sql").read_text())
    seen = json.loads((release / "seen.json").read_text())
    assert_holds(product.status(1), seen["status"])
    lines = product.table("queue", 1)
    assert [(int(line["id"]), line["reason"]) for line in lines] == [
        (line["id"], line["reason"]) for line in seen["queue"]
    ]

    product("export", 1, "--out", "export")
    pictures = [png for png, _ in samples.digits(50) + samples.digits(2)]
    for folder in ("export", release / "export"):
        found = labelsift.load(folder).predict([pictures[line["id"] - 1] for line in seen["queue"]])
        assert [one.answer for one in found] == [line["predicted"] for line in seen["queue"]]


@every_release_with("promises.txt")
def test_its_commands_routes_options_and_python_names_are_all_there(release):
    assert set((release / "promises.txt").read_text().splitlines()) - set(promises()) == set()
