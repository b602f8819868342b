"""Add searches of the pool, the tasks that an admin has sent to the front, and the selector that `seek` displaced."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("projects", sa.Column("sent", JSON))
    op.add_column("projects", sa.Column("selector_before", sa.String()))
    op.create_table(
        "searches",
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), nullable=False, index=True),
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("words", sa.String()),
        sa.Column("like_id", sa.Integer()),
        sa.Column("hits", JSON),
        sa.Column("error", sa.String()),
        sqlite_autoincrement=True,
    )
