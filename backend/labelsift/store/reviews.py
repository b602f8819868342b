"""Labels that wait for a person: those of the second look, and audit labels to recheck."""

from sqlalchemy import ColumnElement, Select, exists, select

from labelsift.store.tables import CheckedLabel, Recheck, SecondLook


def is_checked(table: type[SecondLook | Recheck]) -> ColumnElement[bool]:
    """Whether a row's label has been marked as checked."""
    return exists().where(
        CheckedLabel.project_id == table.project_id,
        CheckedLabel.target == table.target,
        CheckedLabel.task_id == table.task_id,
        CheckedLabel.label.is_not_distinct_from(table.label),
    )


def doubted(project_id: int, target: str, *, checked: bool = False) -> Select[SecondLook]:
    ours = select(SecondLook).filter_by(project_id=project_id, target=target).order_by(SecondLook.rank)
    return ours.where(is_checked(SecondLook) == checked)


def rechecks(project_id: int, target: str) -> Select[Recheck]:
    return select(Recheck).filter_by(project_id=project_id, target=target).order_by(Recheck.place, Recheck.task_id)


def open_rechecks(project_id: int, target: str, *, checked: bool = False) -> Select[Recheck]:
    """Those that nobody has answered in Label Studio."""
    return rechecks(project_id, target).where(Recheck.outcome.is_(None), is_checked(Recheck) == checked)
