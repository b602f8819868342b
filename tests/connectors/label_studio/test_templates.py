"""The verdict on each template that comes with Label Studio."""

from importlib.metadata import distribution

import pytest
import yaml

from labelsift.core.errors import InputError
from labelsift.project.controls import servable

FOLDER = distribution("label-studio").locate_file("label_studio/annotation_templates")
TEMPLATES = {file.parent.name: yaml.safe_load(file.read_text())["config"] for file in FOLDER.glob("*/*/config.yml")}
PROSE = "This text has more words than any category has."

# By control: its kind, the fields that are read, and a word from each note.
SERVED = {
    "image-classification": {"choice": ("classes", ["image"], [])},
    "text-classification": {"sentiment": ("classes", ["text"], [])},
    "named-entity-recognition": {"label": ("entities", ["text"], [])},
    "ner-tagging-invoices-bio-format": {"ner": ("entities", ["ocr"], [])},
    "question-answering": {"answer": ("answers", ["text", "question"], [])},
    "coreference-resolution-and-entity-linking": {"label": ("entities", ["corefText"], [])},
    "content-moderation": {"content_moderation": ("multi-label", ["text"], ["'comments' (<TextArea>)"])},
    "medical-image-classification-with-bboxes": {"classification": ("classes", ["image"], ["<RectangleLabels>"])},
    "relation-extraction": {"label": ("entities", ["text"], ["Relations are ignored"])},
    "two-level-sentiment-analysis-of-x-twitter-posts": {
        "sentiment": ("classes", ["tweet"], ["'other-props'"]),
        "other-props": ("multi-label", ["tweet"], ["'sentiment'", "not always shown"]),
    },
}
SECOND_INPUT = {
    "response-grading": "document",
    "document-retrieval": "text1,text2,text3",
    "content-based-image-search": "image1,image2,image3",
    "visual-question-answering": "image,q2,q3,q4",
    "serp-ranking": "options",
}
REFUSED = {
    "labels a <Audio>": "intent-classification signal-quality-detection speaker-segmentation sound-event-detection"
    " automatic-speech-recognition-using-segments speech-transcription video-timeline-segmentation",
    "labels a <Chat>": "chat_llm_eval chat_rlhf",
    "labels parts of a task": "chat_red_team chatbot",
    "is a <Chat>": "chat_eval",
    "labels a <Paragraphs>": "chatbot-assessment intent-classification-and-slot-filling response-selection",
    "labels a <Table>": "tabular-data",
    "labels a <Pdf>": "pdf-classification",
    "labels a <Video>": "video-classification video-object-tracking",
    "labels a <TimeSeries>": "time-series-forecasting",
    "does not label exactly one tag": "breast-cancer-mammogram-classification pairwise-regression",
    "does not show one field of text": "optical-character-recognition",
    "takes its choices from each task's data": "text-to-image asr-hypotheses",
    "is a <TextArea>": "automatic-speech-recognition image-captioning machine-translation text-summarization"
    " supervised-llm response-generation freeform-metadata",
    "is a <RectangleLabels>": "object-detection-with-bounding-boxes multipage-documents"
    " ocr-invoices-pre-ner-bio-format visual-genome",
    "is a <PolygonLabels>": "semantic-segmentation-with-polygons inventory-tracking",
    "is a <BrushLabels>": "semantic-segmentation-with-masks",
    "is a <KeyPointLabels>": "keypoints",
    "is a <OcrLabels>": "pdf_ocr",
    "is a <Pairwise>": "human-feedback-collection pairwise-classification",
    "is a <Ranker>": "llm-ranker visual-ranker",
    "is a <Taxonomy>": "taxonomy",
    "is a <HyperTextLabels>": "html-entity-recognition html-ner-tagging-person-and-organization",
    "is a <ParagraphLabels>": "conversational-analysis",
    "is a <TimeSeriesLabels>": "activity-recognition change-point-detection outliers-anomaly-detection signal-quality",
    "is a <TimelineLabels>": "video-frame-classification",
}
CAUSES = {name: cause for cause, names in REFUSED.items() for name in names.split()}


def served(name, ignored=()):
    controls = servable(TEMPLATES[name], None, ignored)
    for control in controls:
        control.find_fields([dict.fromkeys(["document", "summary", "text"], PROSE) | {"options": [{}]}], (), None)
    return controls


def test_each_template_has_one_verdict():
    assert len(TEMPLATES) == 69
    assert sorted([*SERVED, *SECOND_INPUT, *CAUSES]) == sorted(TEMPLATES)


@pytest.mark.parametrize("name", SERVED)
def test_what_is_served_says_what_it_ignores(name):
    controls = {control.name: control for control in served(name)}
    assert controls.keys() == SERVED[name].keys()
    for control, (kind, fields, words) in zip(controls.values(), SERVED[name].values(), strict=True):
        assert (control.kind, control.inputs[0].fields) == (kind, fields)
        assert all(word in note for word, note in zip(words, control.notes, strict=True))
        assert ("links between spans" in control.about) == (kind == "entities")


@pytest.mark.parametrize(("name", "fields"), SECOND_INPUT.items())
def test_a_second_input_is_refused_unless_it_is_knowingly_ignored(name, fields):
    with pytest.raises(InputError, match=rf"--set ignore_fields={fields}\)"):
        served(name)
    for control in served(name, tuple(fields.split(","))):
        assert all(f"${field}" in control.notes[-1] for field in fields.split(","))


@pytest.mark.parametrize(("name", "cause"), CAUSES.items())
def test_the_rest_are_refused_with_their_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        served(name)
