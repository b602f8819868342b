from PIL import Image

from tests.support import samples


def test_flagged_tasks_are_served_last_and_a_released_one_returns(sift, studio):
    project = studio.image_project(14)
    [blank] = project.add([(samples.data_uri(samples.encoded(Image.new("L", (8, 8), 90))), "0")])
    sift.connect(project, selector="random", audit_share=0, window=20, encoder="gradients", screen=False)
    unscreened = sift.queue(project)
    sift.connect(project, screen=True)
    assert sift.queue(project) == [*(task for task in unscreened if task != blank), blank]
    assert "wait for 200 training labels" in sift("status", project)
    said = sift.attempt("release", project, blank, 999999)
    assert (said.code, f"Released task {blank}. Project {project} has no task 999999" in said.err) == (0, True)
    assert sift.queue(project) == unscreened
    assert "no task 999999" in sift.refusal("release", project, 999999)

    # The head of the published queue becomes a copy of a task that is labelled now.
    head, skipped, *rest = (task for task in unscreened if task != blank)
    [copy] = project.add([(studio.call("GET", f"tasks/{head}/")["data"]["item"], project.truth[head])])
    project.submit(copy)
    [twin] = project.add([(studio.call("GET", f"tasks/{skipped}/")["data"]["item"], project.truth[skipped])])
    project.submit(skipped, was_cancelled=True, annotator=studio.new_annotator())
    sift("cycle", project)
    assert {int(line["id"]): line["flag"] for line in sift.table("queue", project) if line["flag"]} == {
        head: "duplicate",
        twin: "duplicate",
        skipped: "skipped",
    }
    served = project.label_next(len(rest) + 1)
    assert served == [task for task in unscreened if task not in (head, skipped)]
    sift("release", project, skipped)
    assert project.label_next(2) == [skipped, head]
