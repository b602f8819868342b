"""The formats that a project's labels can be taken in."""

from typing import Literal, NamedTuple, TypeAlias

Format: TypeAlias = Literal["csv", "json", "parquet", "coco", "card"]
Suffix: TypeAlias = Literal["csv", "json", "parquet", "coco.json", "md"]


class FileType(NamedTuple):
    suffix: Suffix
    media_type: str


FILE_TYPES: dict[Format, FileType] = {
    "csv": FileType("csv", "text/csv; charset=utf-8"),
    "coco": FileType("coco.json", "application/json"),
    "json": FileType("json", "application/json"),
    "parquet": FileType("parquet", "application/vnd.apache.parquet"),
    "card": FileType("md", "text/markdown; charset=utf-8"),
}
FORMATS: dict[Suffix, Format] = {one.suffix: form for form, one in FILE_TYPES.items()}


def format_of(name: str) -> Format | None:
    """By the end of a file's name."""
    return next((form for form, one in FILE_TYPES.items() if name.lower().endswith(f".{one.suffix}")), None)
