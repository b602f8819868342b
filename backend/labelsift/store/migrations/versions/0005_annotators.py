"""Add what is known of annotators, labels that were marked as checked, and rechecks of audit labels."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

JSON = sa.JSON(none_as_null=True)


def _create_by_task(table: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        table,
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), primary_key=True),
        sa.Column("target", sa.String(), primary_key=True),
        sa.Column("task_id", sa.Integer(), primary_key=True),
        *columns,
    )


def upgrade() -> None:
    op.add_column("projects", sa.Column("user_names", JSON))
    op.add_column("targets", sa.Column("settled", JSON))
    op.add_column("targets", sa.Column("review", JSON))
    op.add_column("tasks", sa.Column("submissions", JSON))
    op.add_column("tasks", sa.Column("overwritten", JSON))
    op.add_column("tasks", sa.Column("unfinished", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("second_looks", sa.Column("annotators", JSON))
    _create_by_task("checked_labels", sa.Column("label", sa.String()))
    _create_by_task(
        "rechecks",
        sa.Column("place", sa.Double(), nullable=False),
        sa.Column("drawn", sa.Boolean(), nullable=False),
        sa.Column("annotator", sa.Integer(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("voted_at", sa.Double(), nullable=False),
        sa.Column("outcome", sa.String()),
    )
