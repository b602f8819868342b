"""Add what an admin should know of each task's annotations."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("remarks", sa.JSON(none_as_null=True)))
    op.create_index("ix_tasks_remarks", "tasks", ["project_id", "remarks"])
