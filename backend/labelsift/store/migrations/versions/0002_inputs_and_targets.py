"""Give inputs and targets their own tables, and store each vote, answer and model with its target.

A project had one control. Its name and its input are read back from `read_with`, the repr of that control.
"""

import ast
import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

JSON = sa.JSON(none_as_null=True)
MOVED = ("model_id", "pinned_id", "tuned_id", "report", "measured_from")
OURS = "(SELECT name FROM targets WHERE targets.project_id = {0}.project_id)"
MODELS = f"coalesce((SELECT target FROM models WHERE models.id = {{0}}.model_id), {OURS})"
ANSWERS = f"iif(predicted IS NULL, '{{{{}}}}', json_object({MODELS}, json_array(predicted, confidence, model_id)))"


def upgrade() -> None:
    _create("inputs", sa.Column("profile", JSON, nullable=False))
    _create(
        "targets",
        sa.Column("kind", sa.String(), nullable=False),
        *(sa.Column(name, sa.Integer()) for name in ("position", "model_id", "pinned_id", "tuned_id")),
        sa.Column("notes", JSON, nullable=False),
        sa.Column("report", JSON),
        sa.Column("measured_from", sa.String()),
        sa.Column("asked_since", sa.Float()),
    )
    for project in op.get_bind().exec_driver_sql("SELECT * FROM projects").all():
        _split(project)
    _read_again()
    op.execute("UPDATE projects SET next_scheduled = NULL")
    with op.batch_alter_table("projects") as table:
        table.alter_column("next_scheduled", type_=JSON)
        table.alter_column("inputs", new_column_name="fields")
        for name in (*MOVED, "model_notes", "kind", "look"):
            table.drop_column(name)

    op.execute(f"UPDATE tasks SET votes = iif(votes = '[]', '{{}}', json_object({OURS.format('tasks')}, json(votes)))")
    _add("tasks", "inputs", JSON, "json_array(value)", drop=("value",))
    origin = "json_extract(settings, '$.origin')"  # of our own heads, it is the target and then the medium
    named = f"rtrim(rtrim({origin}, 'abcdefghijklmnopqrstuvwxyz'))"
    _add("models", "target", sa.String(), f"iif(instr({origin}, ' '), {named}, {OURS})")
    _add("second_looks", "target", sa.String(), OURS, key=True)
    for name in ("places", "ledger"):
        _add(name, "answers", JSON, ANSWERS, drop=("predicted", "confidence", "model_id"))
    op.add_column("cycles", sa.Column("target", sa.String()))
    op.execute(f"UPDATE cycles SET target = {MODELS.format('cycles')}")

    op.add_column("projects", sa.Column("warnings", JSON, nullable=False, server_default="[]"))
    for name, kind in (("stamp", sa.Float()), ("copied", sa.Boolean()), ("goes_first", sa.Boolean())):
        op.add_column("tasks", sa.Column(name, kind, nullable=False, server_default="0"))
    op.create_index("ix_tasks_goes_first", "tasks", ["project_id", "goes_first"])


def _read_again() -> None:
    """More tasks can be read now, and some pictures other than JPEGs decode to other pixels."""
    op.execute("UPDATE tasks SET retry_at = 0")
    jpeg = " OR ".join(f"value LIKE '{form}'" for form in ("%.jpg", "%.jpeg", "data:image/jpeg%"))
    pictured = "project_id IN (SELECT project_id FROM inputs WHERE name LIKE '% image')"
    op.execute(f"UPDATE tasks SET tries = 1 WHERE key IS NOT NULL AND {pictured} AND NOT ({jpeg})")


def _create(name: str, *columns: sa.Column[Any]) -> None:
    project = sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), primary_key=True)
    op.create_table(name, project, sa.Column("name", sa.String(), primary_key=True), *columns)


def _add(name: str, column: str, kind: Any, value: str, drop: tuple[str, ...] = (), *, key: bool = False) -> None:
    op.add_column(name, sa.Column(column, kind))
    op.execute(f"UPDATE {name} SET {column} = {value.format(name)}")
    kept = {"sqlite_autoincrement": name == "models"}
    with op.batch_alter_table(name, table_kwargs=kept, naming_convention={"pk": "pk_%(table_name)s"}) as table:
        table.alter_column(column, nullable=False)
        for old in drop:
            table.drop_column(old)
        if key:
            table.drop_constraint(f"pk_{name}")
            table.create_primary_key(f"pk_{name}", ["project_id", column, "rank"])


def _split(project: Any) -> None:
    run, call = op.get_bind().exec_driver_sql, ast.parse(project.read_with or "Control()", mode="eval").body
    assert isinstance(call, ast.Call)
    control = {part.arg: part.value.value for part in call.keywords if isinstance(part.value, ast.Constant)}
    kind = control.get("kind", project.kind)
    target = f"{control.get('name', '')!s} {kind!s}"
    run(
        f"INSERT INTO targets (project_id, name, kind, position, notes, {', '.join(MOVED)})"
        f" SELECT id, ?, ?, 0, model_notes, {', '.join(MOVED)} FROM projects WHERE id = ?",
        (target, kind, project.id),
    )
    if project.look and (control.get("modality") != "image" or json.loads(project.look)["width"]):
        name = f"{control.get('field')!s} {control.get('modality')!s}"
        run("INSERT INTO inputs VALUES (?, ?, ?)", (project.id, name, project.look))
    if fields := json.loads(project.inputs or "null"):
        asked = [json.loads(project.options).get(name) for name in ("fields", "output_field")]
        current = fields["found_for"].endswith(f", {asked[0]!r}, {asked[1]!r})")
        fields["found_for"] = [project.label_config, target, *asked] if current else None
        run("UPDATE projects SET inputs = ? WHERE id = ?", (json.dumps(fields), project.id))
