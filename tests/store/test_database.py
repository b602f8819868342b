import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from labelsift.core.errors import InputError, NotFoundError
from labelsift.store.database import Store
from labelsift.store.tables import Base, Project
from tests.support.mirror import MirroredProject


def test_migrations_make_the_tables_that_the_code_expects(tmp_path):
    with Store(tmp_path).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_folder_from_a_newer_release_is_refused(tmp_path):
    with Store(tmp_path).engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer labelsift"):
        Store(tmp_path)


def test_a_change_to_a_removed_project_says_so():
    store = MirroredProject.of_digits(3).store
    with pytest.raises(NotFoundError, match="has been removed"), store.changing(Project, 1) as project:
        store.delete_project(1)
        project.state = "paused"
    with pytest.raises(NotFoundError, match="has been removed"), store.changing(Project, 1):
        pass
