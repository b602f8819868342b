"""<Labels> on a text: entities, or the answer to a question."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.inputs import INDEX, Input, as_text, is_within
from labelsift_connectors.labels import Span, as_spans, of_spans, placed, squeezed


class Spans(Control):
    @property
    def about(self) -> str:
        return super().about + ("; links between spans are not learned" if self.kind == "entities" else "")

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        """With entities, an empty result is a label too, but not one of which no span can be read."""
        marked = list(self._marked(values, data))
        spans = [
            span._replace(name=name)
            for value, span in marked
            if span
            for name in filter(None, self.shown(value.get("labels")))
        ]
        return of_spans(spans) if spans or (self.kind == "entities" and not marked) else None

    def flaw(self, values: list[dict[str, Any]], data: Any) -> str:
        for value, span in self._marked(values, data):
            if not span:
                return "a span lies outside its text, or its offsets are not numbers"
            if "labels" not in value:
                return "a span has no class"
            ours, quoted = (squeezed(one).casefold() for one in (span.text, as_text(value.get("text")) or ""))
            if ours not in quoted and quoted not in ours:
                return "a span quotes words that its text lacks, as after an edit, so it may mark the wrong ones"
        return ""

    def _marked(self, values: list[dict[str, Any]], data: Any) -> Iterator[tuple[dict[str, Any], Span | None]]:
        """Each value with its span, still without a class. Those of only spaces, or of no class, are passed over."""
        passage = replace(self.inputs[0], question=None)
        text = None if passage.by_url else passage.value(data)
        for value in (value for value in values if value.get("labels") != []):
            start, end, quoted = _whole(value.get("start")), _whole(value.get("end")), as_text(value.get("text"))
            if start is None or end is None:
                yield value, None
            elif span := placed(start, end, "", quoted, text):
                yield value, span
            elif squeezed(quoted or "") or not 0 <= start <= end <= len(text or ""):
                yield value, None

    def is_unchanged(self, answer: str, label: str) -> bool:
        return [span[:3] for span in as_spans(answer)] == [span[:3] for span in as_spans(label)]

    def sample_answers(self) -> list[str]:
        return [of_spans([Span(0, 1, name, "a")]) for name in self.classes]

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        return [
            {"start": span.start, "end": span.end, "text": span.text, "labels": names}
            for span in as_spans(answer)
            if (names := self.stored([span.name]))
        ]


def _whole(offset: Any) -> int | None:
    """A script may store an offset as `5.0` or `"5"`."""
    return int(found) if (found := number(offset)) is not None and found.is_integer() else None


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
