"""Save a state folder, and restore it as the release would have written it in another place.

Rows hold Label Studio's ids. In release 0.1.0, cache names and each head's `trained_from` are also digests of a
network's path and file times. All that is rewritten with plain SQL, before the product opens and migrates the database.
"""

import json
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.releases import files, formulas

LARGEST = 2 * 2**20  # bytes of a cache that is kept; that of patches is larger


class Move(NamedTuple):
    """From a recorded project to its copy in a live Label Studio."""

    old: int
    new: int
    created: int
    tasks: dict[int, int]

    def project(self, number):
        """The two swap, since another recorded project may have the new id."""
        return {self.old: self.new, self.new: self.old}.get(number, number)

    def task(self, number):
        return self.tasks.get(number, number)


@contextmanager
def database(file):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.row_factory = sqlite3.Row
        yield connection


def rows(home, table, project):
    """For `models`, `cycles` and `memberships`, whose columns every release keeps."""
    with database(home / "labelsift.db") as db:
        found = db.execute(f"SELECT * FROM {table} WHERE project_id = ? ORDER BY rowid", [project]).fetchall()
    as_json = ("settings", "labels", "held_back", "seconds", "report")
    return [
        {name: json.loads(value) if name in as_json and value else value for name, value in dict(row).items()}
        for row in found
    ]


def cached(home):
    """For each array cache: where each content key lies, and the checksums of its blocks."""
    found = {}
    for file in (home / "cache/arrays").glob("*.db"):
        with database(file) as db:
            found[file.name] = {
                "places": dict(db.execute("SELECT key, place FROM places").fetchall()),
                "blocks": sorted(map(tuple, db.execute("SELECT number, name, seal FROM blocks"))),
            }
    return found


def save(home, networks, out):
    shutil.copytree(home / "models", out / "models")
    with database(home / "labelsift.db") as db:
        db.row_factory = None
        dump = "\n".join(db.iterdump()) + "\n"
    (out / "labelsift.sql").write_text(dump.replace(str(networks), files.PLACEHOLDER), encoding="utf-8")
    (out / "stamps").mkdir()
    names = {}
    for stamp in (home / "cache/stamps").iterdir():  # it leads a moved network to its cache, and may hold a path
        (out / "stamps" / stamp.name).write_text(stamp.name)
        names[formulas.cache_name(stamp.read_text())] = formulas.cache_name(stamp.name)
    (out / "arrays").mkdir()
    for name in (name for name in cached(home) if (home / "cache/arrays" / name).stat().st_size < LARGEST):
        with closing(sqlite3.connect(home / "cache/arrays" / name)) as cache:
            cache.execute("VACUUM INTO ?", [str(out / "arrays" / names.get(name, name))])


def restore(release, folder, move=None):
    """Makes `home`, `networks` and `exports` in `folder`."""
    networks, home = files.unpack(release / files.NETWORKS, folder / "networks"), folder / "home"
    saved = files.unpack(release / files.STATE, folder / "saved")
    (saved / "exports").rename(folder / "exports")
    (home / "models").mkdir(parents=True)
    for models in list((saved / "models").iterdir()):
        models.rename(home / "models" / (str(move.project(int(models.name))) if move else models.name))
    (home / "cache").mkdir()
    arrays = (saved / "arrays").rename(home / "cache/arrays")
    with database(home / "labelsift.db") as db:
        dump = (saved / "labelsift.sql").read_text(encoding="utf-8")
        db.executescript(dump.replace(files.PLACEHOLDER, str(networks)))
        if move:
            _renumber(db, move)
        if release.name != files.FIRST:
            (saved / "stamps").rename(home / "cache/stamps")
            return
        for role, identity in _identities(db, home).items():
            (arrays / f"{role}.db").rename(arrays / formulas.cache_name(identity))
        for version, digest in _training_digests(db, home):
            db.execute("UPDATE models SET trained_from = ? WHERE id = ?", [digest, version["id"]])


def _versions(db):
    query = "SELECT models.*, kind FROM models JOIN projects ON projects.id = project_id WHERE NOT pruned"
    return [dict(row) | {"settings": json.loads(row["settings"])} for row in db.execute(query)]


def _network(version, home):
    """A name for the network that a version runs on, which holds in any place; and its identity in this place."""
    settings, number = version["settings"], version["settings"].get("tuned")
    tuned = number and home / "models" / str(version["project_id"]) / str(number) / "tuned"
    suffix = f"-tuned-{number}" if tuned else ""
    if "model" in settings:
        return f"digits{suffix}", formulas.digit_model(Path(settings["model"]).parent, tuned)
    if settings["encoder"] in ("fields", "gradients"):
        return settings["encoder"], f"{settings['encoder']} 1"
    if version["kind"] == "entities":
        return f"words{suffix}", formulas.word_encoder(tuned or Path(settings["encoder"]))
    return f"texts{suffix}", formulas.text_encoder(tuned or Path(settings["encoder"]))


def _identities(db, home):
    """A user's model has a second cache, of the passes that tell whether it has dropout."""
    found = dict(_network(version, home) for version in _versions(db))
    return found | {f"{role}-dropout": f"{own} dropout 4 0" for role, own in found.items() if role.startswith("digits")}


def _training_digests(db, home):
    """Of heads. A cycle compares no others."""
    keys = {(project, str(task)): key for project, task, key in db.execute("SELECT project_id, id, key FROM tasks")}
    for version in _versions(db):
        settings = version["settings"]
        if "encoder" in settings and settings.get("tuned") != version["id"]:
            by_task = json.loads(version["labels"])
            labels = {keys[version["project_id"], task]: label for task, label in by_task.items()}
            yield (
                version,
                formulas.trained_from(settings, _network(version, home)[1], labels, bool(version["complete"])),
            )


def _renumber(db, move):
    db.create_function("project", 1, move.project)
    db.create_function("task", 1, move.task)
    meanings = {"project_id": "project", "task_id": "task", "like_id": "task"}
    for [table] in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        own = meanings | {"id": {"projects": "project", "tasks": "task"}.get(table)}
        for [column] in db.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall():
            if function := own.get(column):  # by way of negatives, so that no two rows share a key meanwhile
                db.execute(f"UPDATE {table} SET {column} = -{function}({column})")
                db.execute(f"UPDATE {table} SET {column} = -{column}")
    for column in ("labels", "held_back"):
        for number, text in db.execute(f"SELECT id, {column} FROM models WHERE project_id = ?", [move.new]).fetchall():
            moved = {move.task(int(task)): label for task, label in json.loads(text).items()}
            db.execute(f"UPDATE models SET {column} = ? WHERE id = ?", [json.dumps(moved), number])
    [window] = db.execute('SELECT "window" FROM projects WHERE id = ?', [move.new]).fetchone()
    # The copy counts as read already, so the labels must come from the mirror unless the product reads all again.
    db.execute(
        'UPDATE projects SET created = ?, read_until = ?, "window" = ? WHERE id = ?',
        [move.created, time.time() + 60, json.dumps(list(map(move.task, json.loads(window)))), move.new],
    )
