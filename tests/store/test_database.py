import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from labelsift.core.errors import InputError
from labelsift.store.database import Store
from labelsift.store.tables import Base


def test_migrations_make_the_tables_that_the_code_expects(tmp_path):
    with Store(tmp_path).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_folder_from_a_newer_release_is_refused(tmp_path):
    with Store(tmp_path).engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer labelsift"):
        Store(tmp_path)
