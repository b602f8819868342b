"""Excel and OpenDocument workbooks."""

import logging
from pathlib import Path
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.grids import Grid, find_header, records_under
from labelsift_connectors.files.rows import Table

log = logging.getLogger("labelsift.files")


def read_workbook(path: Path, columns: Columns) -> Table:
    """The first of the visible sheets whose header names the most kinds of column that we know."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = {name: book.get_sheet_by_name(name) for name in shown}
            grids = {name: sheet.to_python() for name, sheet in sheets.items()}
    except CalamineError as error:
        raise InputError(
            f"{path} is not a workbook in a format that we read ({error}). Save it as .xlsx, without a password."
        ) from None
    headers = {name: find_header(rows, columns) for name, rows in grids.items()}
    merits = {name: (header.known, header.opens_table) for name, header in headers.items() if header.width}
    if not merits:
        return Table([])
    name, *others = (name for name, merit in merits.items() if merit == max(merits.values()))
    if others:
        log.warning("Of %s, only the sheet %r is read. To read %r, put it first.", path, name, others[0])
    _fill_merged(grids[name], sheets[name], below=headers[name].row)
    return Table(records_under(grids[name], headers[name], path), sheet=name)


def _fill_merged(rows: Grid, sheet: Any, *, below: int) -> None:
    """A cell that is merged over several tasks, such as their class, holds for each."""
    top, left = sheet.start
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if below < first - top < len(rows) and 0 <= (at := column - left) < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                if any(cell != "" for cell in row):
                    row[at] = rows[first - top][at]
