"""Which columns of a table are its tasks' inputs."""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from labelsift_connectors import fields
from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files.addresses import ALWAYS_FILES, are_addresses, files_named
from labelsift_connectors.files.columns import CODES, IMAGE, TEXT, Columns, pick, with_numbers
from labelsift_connectors.files.parts import MEDIA
from labelsift_connectors.files.rows import Records, cell_text
from labelsift_connectors.label_studio.inputs import Input

_SHOWN = re.compile(
    "text|sentence|content|body|message|review|utterance|premise|hypothesis|query|passage|question|answer|prompt"
    "|response|reply|instruction|claim|evidence|caption|abstract|paragraph|article|left|right"
)
"""Names of columns that annotators are plainly shown."""
_SHOWN_IF_WORDY = re.compile("title|headline|subject|context|document|doc|description|summary|transcript")
"""These may also hold a category or a code."""
_PAIRS = "premise hypothesis, query passage, question answer, prompt response, claim evidence, left right"
"""Each in the order in which models take it."""
_ABOUT_THE_LABEL = re.compile("label|class|categor|target|predict|score|explanation|rationale|reason|annotat")
_PLACE = re.compile(r"(?<=[a-z])(_?\d+|_(a|b|left|right))$")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")  # Thai, Lao, Japanese and Chinese
PROSE = 3  # words in an average cell
SAMPLED = 2000  # rows


@dataclass(frozen=True)
class InputColumns:
    records: Records
    names: list[str]
    """The columns that have no other role."""
    columns: Columns
    path: Path
    labels: list[Any]
    """The label's cell in each record, if it has a column."""
    exported: bool
    spans: bool
    """The labels are spans, which lie in one text."""

    def plain(self) -> list[Input]:
        """Those that were named, or that names and cells show beyond doubt. Empty if there are none."""
        wanted = self.columns.wanted
        if self.columns.content:
            return self._as_wanted(self._named(self.columns.content))
        if wanted[1:]:
            if lacking := [name for one in wanted for name in one.fields if not self._has(name)]:
                raise self._lacks(lacking[0], f"Each task has the inputs {_listed([one.field for one in wanted])}. ")
            return list(wanted)
        if wanted and wanted[0].medium != "record" and wanted[0].fields and all(map(self._has, wanted[0].fields)):
            return [replace(wanted[0], question=None)]
        if self.columns.inputs:
            return []
        usual = self._usual()
        may_join = not wanted or not (usual or wanted[0].field or wanted[0].cells)
        if not self.spans and may_join and len(together := self._together(usual)) > 1:
            return list(map(self._input, _in_order(together)))
        if not usual and any(map(self._has_content, self.names)) and (empty := self._left_empty()):
            raise InputError(f"The column {empty} of {self.path} is empty. Fill it, or add --set content_column=NAME.")
        found = [self._input(usual)] if usual else []
        return [replace(one, medium="html") if wanted and wanted[0].medium == "html" else one for one in found]

    def likeliest(self) -> list[Input]:
        """In an export, the field with the most text."""
        sizes = {name: sum(map(len, set(map(cell_text, self._cells(name))))) for name in self.names}
        return [self._input(max(sizes, key=sizes.__getitem__))] if self.exported and sizes else []

    def main_of(self, chosen: list[Input]) -> str | None:
        """See `Origin.main`."""
        usual = self._usual() if chosen[1:] and not self.columns.content else None
        return usual if usual in [one.field for one in chosen] else None

    def notes_on(self, chosen: list[Input]) -> list[str]:
        """That we have joined columns unasked, or left out one with content. Refuses where that would misread."""
        if self.columns.content or self.spans:
            return []
        taken, notes = [plain(name) for one in chosen for name in one.fields], []
        if taken[1:] and not self.columns.wanted:
            notes += [
                f"In {self.path}, each task is {_listed(taken)} together. To choose, add --set content_column=A,B."
            ]
        prose = [name for name in self.names if name not in taken and self._has_content(name)]
        if not (left := prose or [name for name in self.names if name not in taken and self._may_matter(name, taken)]):
            return notes
        option = f"--set content_column={','.join([*taken, *left])}"
        guessed = not taken[1:] and taken[0] != self._usual()
        if prose and not self.columns.wanted and (guessed or self._tell_apart(left, taken)):
            raise InputError(
                f"{self.path} has content in {_listed([*taken, *left])}, and does not show which of them annotators"
                f" see. Name those, as in {option}."
            )
        return [*notes, f"Of {self.path}, we do not read {_listed(left)}. If annotators see that too, add {option}."]

    def _as_wanted(self, named: list[Input]) -> list[Input]:
        """Columns of other names stand for the wanted inputs in order."""
        wanted = [one for one in self.columns.wanted if one.medium != "record"]
        if len(named) != len(wanted):
            return named
        if {one.field for one in named} == {plain(one.field) for one in wanted}:
            return [replace(one, question=None) for one in wanted]
        return [replace(one, medium=like.medium, by_url=like.by_url) for one, like in zip(named, wanted, strict=True)]

    def _named(self, given: str) -> list[Input]:
        """A column's own name may hold commas or a colon, so the longest name that the table has is taken."""
        pieces, found = given.split(","), list[Input]()
        while pieces:
            runs = ((end, self._one_named(",".join(pieces[:end]))) for end in range(len(pieces), 0, -1))
            end, one = next(((end, one) for end, one in runs if one), (1, None))
            if not one and pieces[0].strip():
                media = f"After a colon comes one of: {', '.join(MEDIA)}. " * (":" in pieces[0])
                raise self._lacks(pieces[0].strip(), media)
            found += [one] if one and one not in found else []
            del pieces[:end]
        return found

    def _one_named(self, text: str) -> Input | None:
        name, _, medium = map(plain, text.rpartition(":"))
        if plain(text) in self.names:
            return self._input(plain(text))
        return Input(medium, name) if name in self.names and medium in set(MEDIA) - {"record"} else None

    def _lacks(self, name: str, why: str) -> InputError:
        return InputError(
            f"{self.path} has no column {name}, only: {', '.join(self.names)[:200]}. {why}Name it in the header, or"
            " name the inputs with --set content_column=A,B."
        )

    def _has(self, field: str) -> bool:
        field = plain(field)
        return any(name in (field, re.split(r"[.\[]", field)[0]) or name.startswith(f"{field}.") for name in self.names)

    def _usual(self) -> str | None:
        """The one column that is an input by its usual name, by its files, or by being the only one left."""
        names, first = self.names, self.records[0]
        if self.exported:  # there, a sparse `comment` may be what annotators typed
            names = [name for name in names if 2 * sum(map(bool, self._cells(name))) > len(self.records)]
        preferred = ("context", "text", "image") if "question" in first else ("text", "image")
        if content := pick(names, None, (*preferred, *TEXT, *IMAGE)):
            return content
        if len(recorded := [name for name in names if self._medium(name) in ("audio", "video", "pdf")]) == 1:
            return recorded[0]
        if self.exported or len(names) != 1 or len(first) < 2:
            return None
        # Only whether it holds numbers matters here, so either mark will do.
        cells = with_numbers(self._cells(names[0]), f"the column {names[0]}", lambda: ".")
        return None if fields.are_inputs([cells]) else names[0]

    def _together(self, usual: str | None) -> list[str]:
        """The columns that are plainly shown side by side, such as `query` and `passage`, or `photo1` and `photo2`."""
        stems = Counter(map(_stem, self.names))

        def is_shown(name: str) -> bool:
            stem, medium = _stem(name), self._medium(name)
            if medium in ALWAYS_FILES and (stem in (*ALWAYS_FILES, "img", "photo") or _SHOWN.fullmatch(stem)):
                return True
            if not usual and stems[stem] > 1 and self._has_content(name):
                return True
            words = self._words(name)
            return bool(words and _SHOWN.fullmatch(stem)) or bool(words > 1.5 and _SHOWN_IF_WORDY.fullmatch(stem))

        shown = list(filter(is_shown, self.names))
        if not usual:  # a table of numbers may have categories called `left` and `right`
            numbers = fields.are_inputs([self._sample(name) for name in self.names])
            return shown if not numbers or any(map(self._has_content, shown)) else []
        beside_its_text = usual in IMAGE and self._medium(usual) not in ALWAYS_FILES
        return [name for name in self.names if name in shown or (name == usual and not beside_its_text)]

    def _left_empty(self) -> str | None:
        """A column that has the name of an input, and nothing in it."""
        named = (name for name in self.names if _SHOWN.fullmatch(_stem(name)))
        return next((name for name in named if all(map(fields.is_blank, self._cells(name)))), None)

    def _has_content(self, name: str) -> bool:
        """Whether it holds prose, or pictures or recordings that are not merely where a text came from."""
        if self._medium(name) in ALWAYS_FILES:
            return name not in ("path", "file", "filename", "file_name", "source")
        return self._words(name) >= PROSE

    def _may_matter(self, name: str, taken: list[str]) -> bool:
        """Whether its few words tell copies apart, as an aspect does, or it holds prose in only some rows."""
        texts = [cell for cell in self._sample(name) if isinstance(cell, str) and re.search(r"[^\W\d]{2}", cell)]
        if not texts or _ABOUT_THE_LABEL.search(name) or self._restates_the_label(name):
            return False
        is_sparse_prose = len(set(texts)) == len(texts) and min(len(text.split()) for text in texts) >= PROSE
        return (is_sparse_prose and not self.exported) or self._tell_apart([name], taken)

    def _tell_apart(self, names: list[str], taken: list[str]) -> bool:
        """Whether over a tenth of the rows would pass for copies without these columns."""
        return self._copies(taken) - self._copies([*taken, *names]) > 0.1

    def _words(self, name: str) -> float:
        """In an average cell. It is 0 for numbers, links and structures, and for what only restates the label."""
        cells = self._sample(name)
        texts = [cell for cell in cells if isinstance(cell, str) and fields.number(cell) is None and cell.strip()]
        if 4 * len(texts) < len(cells) or len(set(texts)) == 1 < len(texts) or are_addresses(texts, web=True):
            return 0
        if _ABOUT_THE_LABEL.search(name) or self._restates_the_label(name):
            return 0
        words = sum(len(re.findall(r"[^\W\d]\S*", text)) + len(_UNSPACED.findall(text)) / 2 for text in texts)
        is_category = len(set(texts)) <= min(CODES, len(texts) / 2) and not _SHOWN.fullmatch(_stem(name))
        return 0 if is_category and words <= fields.LONGEST_CATEGORY * len(texts) else words / len(texts)

    def _restates_the_label(self, name: str) -> bool:
        """Whether each label has one value of its own there, as with a description of the class."""
        cells = zip(map(cell_text, self.labels), self._cells(name), strict=False)
        pairs = [(label, cell_text(cell)) for label, cell in cells if label]
        sizes = {len(set(pairs)), *(len(set(side)) for side in zip(*pairs, strict=True))}
        return len(sizes) == 1 and 1 < len(set(pairs)) <= len(pairs) / 2

    def _copies(self, names: list[str]) -> float:
        """The share of rows that repeat an earlier one in these columns."""
        return 1 - len({tuple(cell_text(row.get(name)) for name in names) for row in self.records}) / len(self.records)

    def _input(self, name: str) -> Input:
        return Input("image" if name in ("image", "img") else self._medium(name), name)

    def _medium(self, name: str) -> str:
        """By the suffixes of its files, or by its name where those have none."""
        cells, stem = self._sample(name), _stem(name)
        called = stem if stem in ALWAYS_FILES else "image" if stem in ("img", "photo") else None
        if any(isinstance(cell, bytes) for cell in cells):
            return called or "image"
        medium = files_named(cells) or (called if are_addresses(cells, web=True) else None)
        are_sentences = not called and 2 * sum(map(_is_sentence, cells)) > len(cells)
        if (name in TEXT or are_sentences) and medium not in (None, "image") and not self._are_at_hand(cells):
            return "text"  # the tasks are about the names themselves
        return "audio" if (medium, called) == ("video", "audio") else medium or "text"

    def _are_at_hand(self, cells: list[Any]) -> bool:
        paths = (self.path.parent / cell for cell in cells[:20] if isinstance(cell, str))
        return are_addresses(cells, web=False) or any(map(os.path.isfile, paths))

    def _cells(self, name: str) -> list[Any]:
        return [record.get(name) for record in self.records]

    def _sample(self, name: str) -> list[Any]:
        return [record.get(name) for record in self.records[:: len(self.records) // SAMPLED + 1]]


def _is_sentence(cell: Any) -> bool:
    """As opposed to a path."""
    return isinstance(cell, str) and len(cell.split()) >= PROSE and not {"/", "\\"} & set(cell)


def _stem(name: str) -> str:
    """`text` for `text_a`, `image` for `image_url2`, and `query` for `query_text`."""
    return re.sub(r"_(text|url|path|file)$", "", _PLACE.sub("", name))


def _in_order(names: list[str]) -> list[str]:
    """As the table has them, unless their names give an order: a user's model for pairs depends on it."""
    stems = list(map(_stem, names))
    if len(set(stems)) == 1:
        return sorted(names, key=lambda name: (len(name), name))
    return names[::-1] if " ".join(stems[::-1]) in _PAIRS.split(", ") else names


def _listed(names: list[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
