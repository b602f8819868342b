"""Add what finishing a pool stores: the request, its frozen models, and their answers."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("places", sa.Column("blind", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "finishes",
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), primary_key=True),
        sa.Column("max_error", sa.Double(), nullable=False),
        sa.Column("targets", JSON, nullable=False),
        sa.Column("started", sa.Double(), nullable=False),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.Column("training", JSON),
        sa.Column("progress", JSON),
    )
    op.create_table(
        "attempts",
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("why", sa.String()),
        sa.Column("versions", JSON, nullable=False),
        sa.Column("classes", JSON, nullable=False),
        sa.Column("training_labels", sa.Integer(), nullable=False),
        sa.Column("risk", sa.Double(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("stake", sa.Double(), nullable=False),
        sa.Column("checks", sa.Integer(), nullable=False),
        sa.Column("wrong", sa.Integer(), nullable=False),
        sa.Column("most_errors", sa.Integer()),
        sa.Column("judged_from", sa.String()),
    )
    op.create_table(
        "frozen_answers",
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), primary_key=True),
        sa.Column("attempt", sa.Integer(), primary_key=True),
        sa.Column("task_id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("answers", JSON, nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("draws", sa.Integer()),
        sa.Column("stake", sa.Double()),
        sa.Column("certified", sa.Boolean(), nullable=False),
    )
