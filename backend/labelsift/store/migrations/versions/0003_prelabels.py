"""Add columns for other models' predictions, a task's former key, and the control that a fine-tune is for."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("projects", sa.Column("tune_control", sa.String()))
    op.add_column("projects", sa.Column("prelabels", JSON))
    op.add_column("projects", sa.Column("counted", sa.Integer()))
    op.add_column("tasks", sa.Column("former_key", sa.String()))
    op.add_column("tasks", sa.Column("prelabel", JSON))
    op.add_column("tasks", sa.Column("predicted", JSON))
