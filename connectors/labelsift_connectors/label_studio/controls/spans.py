"""<Labels> on a text: entities, or the answer to a question."""

from dataclasses import replace
from typing import Any

from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.inputs import INDEX, Input, as_text, is_within
from labelsift_connectors.labels import Span, as_spans, of_spans, placed


class Spans(Control):
    @property
    def about(self) -> str:
        return super().about + ("; links between spans are not learned" if self.kind == "entities" else "")

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        """With entities, an empty result is a label too, but not one whose classes have all left the config."""
        names = [name for value in values for name in self.shown(value.get("labels"))]
        if names and not any(names):
            return None
        passage = replace(self.inputs[0], question=None)
        text = None if passage.by_url else passage.value(data)
        spans = [
            placed(value["start"], value["end"], name, as_text(value.get("text")), text)
            for value in values
            if isinstance(value.get("start"), int) and isinstance(value.get("end"), int)
            for name in filter(None, self.shown(value.get("labels")))
        ]
        return of_spans(filter(None, spans)) if any(spans) or self.kind == "entities" else None

    def sample_answers(self) -> list[str]:
        return [of_spans([Span(0, 1, name, "a")]) for name in self.classes]

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        return [
            {"start": span.start, "end": span.end, "text": span.text, "labels": names}
            for span in as_spans(answer)
            if (names := self.stored([span.name]))
        ]


def parse(tag: Tag) -> Control | str:
    """Its model reads only the text that it labels, and the question about that."""
    labelled, *others = tag.labelled
    if labelled.type != "text":
        return f"marks regions of a <{labelled.tag}>"
    if others or len(tag.shown[labelled]) != 1 or INDEX in labelled.value:
        return "does not mark exactly one text of the task"
    if not tag.classes:
        return "has no labels"
    [text] = tag.shown[labelled]
    question = _question(tag, text) if len(tag.classes) == 1 and not text.by_url else None
    control = Spans(**tag.control("answers" if question else "entities"))
    conditions = tuple(dict.fromkeys((*tag.conditions, *tag.input_conditions)))  # a hidden text cannot be marked
    return replace(control, inputs=(replace(text, question=question),), conditions=conditions)


def _question(tag: Tag, text: Input) -> str | None:
    """The field of another text that is called a question, or of any other text if the one label is an answer."""
    texts = [
        (name, f"{node.name} {name}".lower())
        for node, inputs in tag.shown.items()
        for one in inputs
        for name in one.fields
        if node.type in ("text", "header") and one.is_written_out and not is_within(name, text.fields)
    ]
    [label] = tag.classes.values()
    words = ("question", "query", "") if "answer" in label.lower() else ("question",)
    return next((name for word in words for name, called in texts if word in called), None)
