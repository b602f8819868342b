"""Alembic's entry point. `Store` hands it an open connection."""

from alembic import context

from labelsift.store.tables import Base

connection = context.config.attributes["connection"]
context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True, transactional_ddl=True)
connection.exec_driver_sql("BEGIN")  # Python's SQLite driver starts no transaction for a CREATE
context.run_migrations()
