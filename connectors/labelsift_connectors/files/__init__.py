"""Tasks and labels in files."""

import csv
import zipfile
import zlib
from pathlib import Path

from labelsift_connectors.errors import InputError
from labelsift_connectors.files.arrays import read_npz
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.data import Data
from labelsift_connectors.files.images import read_folder, read_zip
from labelsift_connectors.files.records import Fetch, from_records
from labelsift_connectors.files.tables import read_records

__all__ = ["Columns", "Data", "read_data"]
_FORMATS = "Give a folder or zip of images, or a .csv, .json, .jsonl or .npz file."


def read_data(path: Path, columns: Columns | None = None, fetch: Fetch | None = None) -> Data:
    """`fetch` gets images that a table gives by address."""
    try:
        if path.is_dir():
            data = read_folder(path)
        elif path.suffix.lower() == ".npz":
            data = read_npz(path)
        elif path.suffix.lower() == ".zip":
            data = read_zip(path)
        elif path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".npy", ".pkl", ".pt", ".png", ".jpg"):
            raise InputError(f"{path} is in a format that we do not read. {_FORMATS}")
        else:
            records, delimiter = read_records(path, columns := columns or Columns())
            data = from_records(records, path, columns, fetch, semicolons=delimiter == ";")
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. {_FORMATS}") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        raise InputError(f"{path} cannot be read ({error}). Check that it is whole and may be opened.") from None
    if not len(data):
        raise InputError(f"{path} holds no tasks. {_FORMATS}")
    return data
