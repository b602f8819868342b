"""<Labels> on a text: entities, or the answer to a question."""

from dataclasses import replace
from typing import Any

from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.inputs import as_text, is_within
from labelsift_connectors.labels import as_spans, of_spans, placed


class Spans(Control):
    @property
    def about(self) -> str:
        return super().about + ("; links between spans are not learned" if self.kind == "entities" else "")

    @property
    def hint(self) -> str:
        may_ask = self.kind == "entities" and len(self.classes) == 1 and not self.inputs[0].by_url
        return '; if the other is a question to answer, show it in a <Text name="question">' if may_ask else ""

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
    arguments = tag.control("answers" if question else "entities", replace(tag.input, question=question))
    conditions = tuple(dict.fromkeys((*tag.conditions, *tag.input_conditions)))  # a hidden text cannot be marked
    return replace(Spans(**arguments), conditions=conditions)


def _question(tag: Tag) -> str | None:
    """The field of another text that is called a question, or of any other text if the one label is an answer."""
    others = [(name, one) for name, one in tag.written_out if not is_within(name, tag.input.fields)]
    texts = [(name, f"{one.name} {name}".lower()) for name, one in others if one.type in ("text", "header")]
    [label] = tag.classes.values()
    words = ("question", "query", "") if "answer" in label.lower() else ("question",)
    return next((name for word in words for name, called in texts if word in called), None)
