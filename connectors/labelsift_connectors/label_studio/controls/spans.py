"""<Labels> on a text: entities, or the answer to a question."""

import re
from dataclasses import replace
from typing import Any

from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.inputs import as_text
from labelsift_connectors.labels import as_spans, of_spans, placed


class Spans(Control):
    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        """With entities, an empty result is a label too."""
        passage = replace(self.inputs[0], question=None)
        text = None if passage.by_url else passage.value(data)
        spans = [
            placed(value["start"], value["end"], name, as_text(value.get("text")), text)
            for value in values
            if isinstance(value.get("start"), int) and isinstance(value.get("end"), int)
            for name in filter(None, self.shown(value.get("labels")))
        ]
        return of_spans(filter(None, spans)) if any(spans) or self.kind == "entities" else None

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        return [
            {"start": span.start, "end": span.end, "text": span.text, "labels": names}
            for span in as_spans(answer)
            if (names := self.stored([span.name]))
        ]


def parse(tag: Tag) -> Control | str:
    if tag.input.medium != "text" or not tag.input.field:
        return "labels a tag that does not show one field of text"
    if not tag.classes:
        return "has no labels"
    question = _question(tag) if len(tag.classes) == 1 and not tag.input.by_url else None
    return Spans(**tag.control("answers" if question else "entities", replace(tag.input, question=question)))


def _question(tag: Tag) -> str | None:
    """The field of another text that is called a question, or of any other text if the one label is an answer."""
    texts = {name: other.field for name, other in tag.others.items() if other.medium == "text" and other.field}
    asking = [field for name, field in texts.items() if re.search("question|query", f"{name} {field}", re.IGNORECASE)]
    [label] = tag.classes.values()
    return next(iter(asking or (texts.values() if "answer" in label.lower() else ())), None)
