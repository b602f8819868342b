"""Add a column for how each input's encoders were chosen."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("inputs", sa.Column("encoders", sa.JSON(none_as_null=True)))
