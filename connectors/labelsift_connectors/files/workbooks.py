"""Excel and OpenDocument workbooks."""

import logging
from pathlib import Path

from labelsift_connectors.errors import InputError
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.grids import find_header, records_under
from labelsift_connectors.files.rows import Table

log = logging.getLogger("labelsift.files")


def read_workbook(path: Path, columns: Columns) -> Table:
    """The first of the visible sheets whose header names the most kinds of column that we know."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = {name: book.get_sheet_by_name(name).to_python() for name in shown}
    except CalamineError as error:
        raise InputError(
            f"{path} is not a workbook in a format that we read ({error}). Save it as .xlsx, without a password."
        ) from None
    headers = {name: find_header(rows, columns) for name, rows in sheets.items()}
    merits = {name: (header.known, header.opens_table) for name, header in headers.items() if header.width}
    if not merits:
        return Table([])
    name, *others = (name for name, merit in merits.items() if merit == max(merits.values()))
    if others:
        log.warning("Of %s, only the sheet %r is read. To read %r, put it first.", path, name, others[0])
    return Table(records_under(sheets[name][headers[name].row :], path), sheet=name)
