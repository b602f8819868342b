"""Our pre-fills of each learned control show in the real editor, and come back as the same labels."""

import pytest
from playwright.sync_api import expect

import labelsift
from labelsift.project.controls import find_control, layout_for
from labelsift_connectors.labels import Span, of_spans
from tests.support import editor, layouts

pytestmark = pytest.mark.slow

TREE = (
    '<Choice value="Pet" alias="p"><Choice value="Cat"/><Choice value="Dog"/></Choice>'
    '<Choice value="Wild"><Choice value="Lion"/><Choice value="Wolf"/></Choice>'
)
GREEN = "rgb(0, 200, 0)"
CONFIG = f"""<View>
  <Text name="first" value="$first"/><Text name="second" value="$second"/>
  <Pairwise name="better" toName="first,second" selectionStyle="background-color: {GREEN}"/>
  <Labels name="names" toName="story"><Label value="Person" alias="PER"/><Label value="Place"/></Labels>
  <Text name="story" value="Story: $story"/>
  <Rating name="stars" toName="first,second"/>
  <Number name="age" toName="first" step="1"/>
  <Choices name="mood" toName="first" showInline="true"><Choice value="Glad" alias="+"/><Choice value="Sad"/></Choices>
  <Choices name="tags" toName="first" showInline="true" choice="multiple">
    <Choice value="Red"/><Choice value="Big"/><Choice value="Old"/>
  </Choices>
  <Taxonomy name="animal" toName="first" maxUsages="1" showFullPath="true">{TREE}</Taxonomy>
  <Taxonomy name="also" toName="first" leafsOnly="true" showFullPath="true">{TREE}</Taxonomy>
  <Choices name="spam" toName="first"><Choice value="Spam"/></Choices>
  <Choices name="urgent" toName="first"><Choice value="Urgent"/></Choices>
  <View visibleWhen="choice-selected" whenTagName="urgent">
    <Choices name="when" toName="first"><Choice value="Today"/><Choice value="Now"/></Choices>
  </View>
  <Choices name="nested" toName="first" allowNested="true" layout="inline">{TREE}</Choices>
  <Choices name="parts" toName="first" allowNested="true" layout="inline" choice="multiple">
    <Choice value="Head"><Choice value="Eye"/><Choice value="Ear"/></Choice>
    <Choice value="Leg"><Choice value="Knee"/><Choice value="Toe"/></Choice>
  </Choices>
</View>"""
DATA = {"first": "The first answer", "second": "The second answer", "story": "🙂 Ada went to Oslo."}
ANSWERS = {
    "better": "right",
    "names": of_spans([Span(9, 12, "Person", "Ada"), Span(21, 25, "Place", "Oslo")]),
    "stars": "4",
    "age": "7",
    "mood": "Glad",
    "tags": '["Old", "Red"]',
    "animal": "Pet / Dog",
    "also": '["Pet / Cat", "Wild / Wolf"]',
    "spam": "Spam",
    "urgent": "not Urgent",
    "when": "Now",
    "nested": "Pet / Cat",
    "parts": '["Head / Ear"]',
}


def ticked(page):
    return page.locator(".lsf-choices input:checked").evaluate_all("boxes => boxes.map(box => box.name)")


def is_green(page, text):
    script = "node => { for (; node; node = node.parentElement) if (node.style.backgroundColor == '%s') return true }"
    return bool(page.locator(".lsf-htx-richtext", has_text=text).evaluate(script % GREEN))


def test_each_prefill_shows_and_is_submitted_as_the_same_label_or_as_corrected(studio, browser):
    controls = layout_for(CONFIG).controls
    project = studio.project(CONFIG, [(DATA, None)] * 2)
    kept, corrected = project.truth
    result = [item for control in controls for item in control.write(ANSWERS[control.name])]
    rows = [{"task": task, "model_version": "ours", "score": 0.5, "result": result} for task in project.truth]
    assert studio.call("POST", f"projects/{project}/import/predictions", rows) == {"created": 2}
    project.change(model_version="ours")

    def submitted(page):
        saved = editor.submit_open_task(page)
        return {control.name: control.read(saved["result"], DATA) for control in controls}

    with editor.signed_in(browser, studio.url, studio.email, studio.password) as page:
        page.set_viewport_size({"width": 1360, "height": 1300})
        editor.open_task(page, studio.url, project, kept)
        expect(page.locator(".lsf-choices input:checked")).to_have_count(5, timeout=60_000)
        assert ticked(page) == ["Glad", "Red", "Old", "Spam", "Now"]
        assert (is_green(page, DATA["first"]), is_green(page, DATA["second"])) == (False, True)
        assert page.locator(".htx-highlight").all_inner_texts() == ["Ada", "Oslo"]
        assert page.locator(".ant-rate-star-full").count() == 4
        assert page.locator('input[name="age"]').input_value() == "7"
        assert page.locator(".ant-select-selection-item").all_inner_texts() == ["Pet / Dog", "Pet / Cat", "Wild / Wolf"]
        assert submitted(page) == ANSWERS | {"when": None, "nested": None, "parts": None}  # hidden, or not pre-filled

        editor.open_task(page, studio.url, project, corrected)
        expect(page.locator(".lsf-choices input:checked")).to_have_count(5, timeout=60_000)
        page.locator(".lsf-htx-richtext", has_text=DATA["first"]).click()
        for name in ("Sad", "Red", "Spam", "Urgent", "Lion", "Head", "Toe"):
            page.locator(f'input[name="{name}"]').click()
        assert submitted(page) == ANSWERS | {
            "better": "left",
            "mood": "Sad",
            "tags": '["Old"]',
            "spam": "not Spam",
            "urgent": "Urgent",
            "nested": "Wild / Lion",
            "parts": '["Head / Ear", "Head / Eye", "Leg / Toe"]',
        }


def test_label_studio_refuses_nested_choices_in_the_form_that_its_editor_needs(studio):
    project = studio.project(CONFIG, [(DATA, None)])
    [task], nested = project.truth, find_control(CONFIG, "nested")
    row = {"task": task, "model_version": "ours", "result": nested.result_of(ANSWERS["nested"])}
    studio.http.post(f"/api/projects/{project}/import/predictions", json=[row])
    assert (project.predictions(), nested.prefills) == ([], False)


def test_a_project_with_two_controls_is_prefilled_by_both_models_and_exports_each(sift, studio, browser, warm):
    pairs = layouts.text_pairs(60)
    project = studio.project(layouts.PAIRS)
    project.add(pairs[:30], labelled=True, result=layouts.choices)
    project.add(pairs[30:])
    sift.connect(project, audit_share=0, window=10, prefill=True)
    first = {name: sift.table("queue", project, "--control", name)[0] for name in ("label", "second")}
    predicted = {name: line["predicted"] for name, line in first.items()}

    with editor.signed_in(browser, studio.url, studio.email, studio.password) as page:
        assert editor.label_all_tasks(page, studio.url, project) == int(first["label"]["id"])
        expect(page.locator(".lsf-choices input:checked")).to_have_count(2, timeout=60_000)
        assert ticked(page) == list(predicted.values())
        saved, _ = editor.submit(page)
    assert {one.name: one.read(saved["result"]) for one in layout_for(layouts.PAIRS).controls[:2]} == predicted

    sift("export", project, "--control", "second", "--out", "model", "--no-onnx")
    lines = sift.table("queue", project, "--control", "second")
    data = dict(zip(project.truth, (one for one, _ in pairs), strict=True))
    tasks, model = [data[int(line["id"])] for line in lines], labelsift.load("model")
    for given in (tasks, [(one["premise"], one["hypothesis"]) for one in tasks]):
        assert [one.answer for one in model.predict(given)] == [line["predicted"] for line in lines]
