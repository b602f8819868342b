"""`.npz` files: `images` or `texts`, `labels`, `class_names`, `ids`, and a model's arrays."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from labelsift_connectors.errors import InputError
from labelsift_connectors.files.data import ARRAYS, Data

MAX_BYTES = 32 * 2**30
_LISTS = ("texts", "labels", "class_names", "ids")


def read_npz(path: Path) -> Data:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks to more than {MAX_BYTES >> 30} GB. Split it.")
    try:
        with np.load(path, allow_pickle=False) as file:
            found: dict[str, Any] = {name: file[name] for name in ("images", *ARRAYS, *_LISTS) if name in file}
    except MemoryError:
        raise InputError(f"{path} declares arrays that do not fit in memory. Split it.") from None
    except ValueError as error:
        if "pickle" not in str(error):
            raise InputError(f"{path} is damaged ({error}). Save it again with numpy.savez.") from None
        raise InputError(f"{path} holds pickled objects, which we never load. Save strings with dtype=str.") from None
    if scalars := [name for name, array in found.items() if not array.ndim]:
        raise InputError(f"`{scalars[0]}` in {path} is a single value. Give one for each task.")
    for name in found.keys() & _LISTS:
        array = found[name][:, 0] if found[name].shape[1:] == (1,) else found[name]
        found[name] = (np.char.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array).tolist()
    if "class_names" in found:
        found["class_names"] = [str(name) for name in found["class_names"]]
    if (images := found.get("images")) is not None:
        shaped = images.ndim == 3 or (images.ndim == 4 and images.shape[3] in (1, 3, 4))
        if images.dtype != np.uint8 or not shaped:
            raise InputError(
                f"`images` in {path} is {images.dtype} {images.shape}. Save it as uint8, N×H×W or N×H×W×3."
            )
    return Data(**found, name=str(path))
