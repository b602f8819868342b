"""Tasks and labels in files."""

import csv
import zipfile
import zlib
from pathlib import Path

from labelsift_connectors.errors import InputError
from labelsift_connectors.files.addresses import ALWAYS_FILES, Fetch, medium_of_file
from labelsift_connectors.files.arrays import read_npz
from labelsift_connectors.files.coco import is_coco, read_coco_file
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.data import Data
from labelsift_connectors.files.folders import read_folder, read_zip
from labelsift_connectors.files.parquet import read_parquet
from labelsift_connectors.files.records import from_table
from labelsift_connectors.files.text_tables import read_text_table
from labelsift_connectors.files.workbooks import read_workbook

__all__ = ["Columns", "Data", "read_data"]
_FORMATS = (
    "Give a folder or zip of images, audio, video or PDF, a COCO or YOLO set, or a .csv, .json, .jsonl, .xlsx, .parquet"
    " or .npz file."
)


def read_data(path: Path, columns: Columns | None = None, fetch: Fetch | None = None) -> Data:
    """`fetch` gets the files that a table gives by address."""
    columns, suffix = columns or Columns(), path.suffix.lower()
    try:
        if path.is_dir():
            data = read_folder(path, columns, fetch)
        elif suffix in (".yaml", ".yml"):
            path.stat()
            data = read_folder(path.parent, columns, fetch, path.name)
        elif suffix == ".npz":
            data = read_npz(path)
        elif suffix == ".zip":
            data = read_zip(path, columns, fetch)
        elif suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            data = from_table(read_workbook(path, columns), path, columns, fetch)
        elif suffix in (".parquet", ".pq"):
            data = from_table(read_parquet(path), path, columns, fetch)
        elif suffix in (".npy", ".pkl", ".pt", ".xml") or medium_of_file(path.name) in ALWAYS_FILES:
            raise InputError(f"{path} is in a format that we do not read. {_FORMATS}")
        elif is_coco(table := read_text_table(path, columns)):
            data = read_coco_file(table, path, columns, fetch)
        else:
            data = from_table(table, path, columns, fetch)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. {_FORMATS}") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        raise InputError(f"{path} cannot be read ({error}). Check that it is whole and may be opened.") from None
    if not len(data):
        raise InputError(f"{path} holds no tasks. {_FORMATS}")
    return data
