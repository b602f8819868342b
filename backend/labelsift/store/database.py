"""The state folder: its database, its locks and its files."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    ColumnElement,
    Delete,
    Select,
    Update,
    create_engine,
    delete,
    event,
    func,
    select,
    true,
    update,
)
from sqlalchemy.exc import DatabaseError, NoResultFound
from sqlalchemy.orm import Session
from sqlalchemy.orm.exc import StaleDataError

from labelsift.core import InputError, NotFoundError
from labelsift.store.tables import Base, Project, TargetState, Task

Purpose = Literal["cycle", "tune", "sync", "publish", "options", "finish", "server", "migrate"]
T = TypeVar("T")


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, home: Path) -> None:
        self.home, self.cache = home, home / "cache"
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home / "locks").mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(
                f"The state folder {home} cannot be made ({error.strerror}). Set LABELSIFT_HOME."
            ) from None
        url = URL.create("sqlite", database=str(home / "labelsift.db"))
        self.engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1, hide_parameters=True)
        event.listen(self.engine, "connect", _configure)
        try:
            with self.lock("migrate"), self.engine.begin() as connection:
                command.upgrade(migrations(connection), "head")
        except CommandError:
            raise InputError(f"{home} was written by a newer labelsift. Upgrade, or set LABELSIFT_HOME.") from None
        except (DatabaseError, OSError) as error:
            raise InputError(
                f"{url.database} cannot be opened ({getattr(error, 'orig', error)}). Check that its disk has room and "
                "may be written; if the file is damaged, restore a backup."
            ) from None

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction, committed unless it raises."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            yield session

    def all(self, query: Select[T]) -> list[T]:
        with self.session() as session:
            return list(session.scalars(query))

    def first(self, query: Select[T]) -> T | None:
        return next(iter(self.all(query.limit(1))), None)

    def count(self, query: Select[Any]) -> int:
        return self.first(select(func.count()).select_from(query.order_by(None).subquery())) or 0

    def count_tasks(self, project_id: int, *conditions: ColumnElement[bool]) -> int:
        return self.first(select(func.count()).where(Task.project_id == project_id, *conditions)) or 0

    def has_cohort(self, project_id: int) -> bool:
        return self.first(select(Task.id).filter_by(project_id=project_id, goes_first=true())) is not None

    def delete_project(self, project_id: int) -> None:
        """With all its rows and model files. The caches go by content, and may serve other projects."""
        with self.engine.begin() as connection:
            for table in reversed(Base.metadata.sorted_tables):
                connection.execute(
                    delete(table).where(table.c["id" if table is Project.__table__ else "project_id"] == project_id)
                )
        shutil.rmtree(self.home / "models" / str(project_id), ignore_errors=True)

    def write(self, statement: Update | Delete) -> int:
        """Returns how many rows it changed."""
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount

    def rows(self, query: Select[*tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """As SQLite holds them, with JSON as text and truth as numbers. For a whole project, that is far quicker."""
        with self.engine.connect() as connection, connection.execute(query) as result:
            return list(result.cursor.fetchall())

    def find(self, project_id: int) -> Project | None:
        return self.first(select(Project).filter_by(id=project_id))

    def project(self, project_id: int) -> Project:
        if (project := self.find(project_id)) is None:
            raise NotFoundError(f"Project {project_id} is not connected. Run: labelsift connect {project_id}")
        return project

    def targets(self, project_id: int) -> list[TargetState]:
        """Those that are served, in order. A connected project has at least one."""
        self.project(project_id)
        served = select(TargetState).where(TargetState.project_id == project_id, TargetState.position.is_not(None))
        return self.all(served.order_by(TargetState.position))

    @contextmanager
    def changing(self, table: type[T], *key: int | str) -> Iterator[T]:
        """One row, freshly read. Only the columns that the block changes are written."""
        try:
            with self.session() as session:
                yield session.get_one(table, key)
        except (NoResultFound, StaleDataError):  # before the row was read, or before it was written
            raise NotFoundError("The project has been removed in the meantime. To use it, connect it again.") from None

    def request_cycle(self, project_id: int, *, after: float = 0) -> None:
        """Nothing happens if the project has been removed in the meantime."""
        at = time.time() + after
        sooner = func.min(func.coalesce(Project.due_at, at), at)
        self.write(update(Project).filter_by(id=project_id).values(due_at=sooner))

    def request_fine_tune(self, project_id: int) -> None:
        self.write(update(Project).filter_by(id=project_id).values(tune_due_at=time.time()))

    def lock(self, purpose: Purpose, project_id: int = 0) -> FileLock:
        """Held across processes, and let go by the system when its holder dies."""
        return FileLock(self.home / "locks" / f"{purpose}-{project_id}.lock")

    def is_held(self, purpose: Purpose, project_id: int = 0) -> bool:
        try:
            with self.lock(purpose, project_id).acquire(timeout=0.05, poll_interval=0.01):
                return False
        except Timeout:
            return True


def migrations(connection: Any) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "labelsift.store:migrations")
    return config


def _configure(connection: sqlite3.Connection, record: object) -> None:
    """SQLite's own 2 MB of cache would not hold the indexes of a project with 50,000 tasks."""
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-16384;")
