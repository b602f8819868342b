"""Record a state folder with a project of each sort, by running commands against a real Label Studio."""

import io
import json
import os
from contextlib import redirect_stdout

import numpy as np

from labelsift.cli.main import main
from tests.releases import files, observe, state
from tests.support import kinds, samples
from tests.support.studio import Studio

COUNT, IMPORTED, ROUND = 90, 30, 15  # tasks; those that come labelled; those labelled between two cycles


def record_projects(release, networks, scratch):
    home, saved, studio = scratch / "home", scratch / "saved", Studio(scratch / "studio")
    studio.start()
    try:
        os.environ.update(LABEL_STUDIO_URL=studio.url, LABEL_STUDIO_API_KEY=studio.token, LABELSIFT_HOME=str(home))
        projects = {name: _record(studio, saved / "exports" / name, *plan) for name, plan in _plans(networks).items()}
    finally:
        studio.stop()
    state.save(home, networks, saved)
    for file in saved.rglob("*"):
        assert file.is_dir() or bytes(scratch.parent) not in file.read_bytes(), f"{file} holds a path of this machine"
    files.pack(saved, release / files.STATE)
    files.write_json(release / files.PROJECTS, projects, networks)


def run(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        try:
            main(list(map(str, arguments)))
        except SystemExit as stopped:
            assert not stopped.code, arguments
    return printed.getvalue()


def _plans(networks):
    """For each project: its tasks, its options, and a command to end with."""
    encoder = {"encoder": networks / "encoder"}
    own = {"model": f"{networks / 'digits/model.py'}:build", "reference": networks / "digits/train.npz"}
    tuning = {"finetune_rate": 0.002, "finetune_epochs": 30}
    texts = _choices("text", samples.SUBJECTS, samples.sentences(COUNT + 20))
    digits = _choices("image", "0123456789", samples.digit_uris(COUNT + 20))
    return {
        "classes": (texts, encoder | {"selector": "errors"}, "rollback"),
        "entities": (kinds.entities(COUNT + 20), encoder | {"prefill": True}, None),
        "numbers": (kinds.numbers(COUNT + 20), {"output_field": "output"}, None),
        "own-model": (digits, own, None),
        "tuned-encoder": (texts, encoder | tuning | {"selector": "margin", "finetune_rate": 0.0002}, "finetune"),
        "tuned-own-model": (digits, own | tuning | {"selector": "nns", "nns.k": 3}, "finetune"),
        "boxes": (kinds.boxes(COUNT + 20), {"encoder": networks / "patches", "image_size": 48, "prefill": True}, None),
        "multi-label": (kinds.multi_label(COUNT + 20), encoder, None),
        "two-inputs": (_with_titles(texts), encoder | {"selector": "seek", "classes": "food"}, None),
        "finished": (
            _choices("image", "0123456789", samples.digit_uris(COUNT + 170)),
            {"encoder": "gradients"},
            "finish",
        ),
    }


def _with_titles(sample):
    config = samples.with_title(sample.config)
    tasks = [(data | {"title": f"Part {n % 7}"}, values) for n, (data, values) in enumerate(sample.tasks)]
    return sample._replace(config=config, tasks=tasks)


def _choices(modality, classes, pairs):
    tasks = [({"item": item}, [{"choices": [label]}]) for item, label in pairs]
    return kinds.Sample(samples.config(modality, classes), "choices", tasks)


def _record(studio, export, sample, options, ending):
    """Tasks are labelled in the order of their ids, which is the order that a copy of the project gets by import."""
    truth = [{"data": data, "annotations": [{"result": kinds.result(sample, own)}]} for data, own in sample.tasks]
    if sample.tag != "labels" and ending != "finetune":  # a wrong label, for the second look
        labels = [task["annotations"] for task in truth]
        truth[3]["annotations"] = next(other for other in labels if other != labels[3])
    open_tasks = [*truth[IMPORTED:COUNT], truth[COUNT - 1], truth[COUNT - 2], *truth[COUNT + 20 :]]  # two are copies
    tasks = [*truth[:IMPORTED], *({"data": task["data"], "annotations": []} for task in open_tasks)]
    if "<Image" in sample.config:
        tasks.append({"data": {"item": samples.data_uri(b"no picture")}, "annotations": []})
    project = studio.project(sample.config, sampling="Uniform sampling")
    own_settings = project.settings()
    ids = studio.call("POST", f"projects/{project}/import", tasks, return_task_ids="true")["task_ids"]

    def annotate(position, annotation):
        studio.call("POST", f"tasks/{ids[position]}/annotations/", annotation)
        tasks[position]["annotations"].append(annotation)

    chosen = options | {"audit_share": 0.3, "window": 20}
    run("connect", project, "--yes", *(f"--set={name}={value}" for name, value in chosen.items()))
    annotate(COUNT - 3, {"result": [], "was_cancelled": True})
    rounds = 0 if sample.tag == "rectanglelabels" else 2  # each version of a detector takes megabytes
    for start in range(IMPORTED, IMPORTED + rounds * ROUND, ROUND):
        for position in range(start, start + ROUND):
            annotate(position, truth[position]["annotations"][0])
        run("cycle", project)
    run("release", project, ids[COUNT])
    if recheck := run("recheck", project).splitlines()[1:]:
        run("mark-checked", project, recheck[0].split(",")[0])
    if ending == "finish":
        run("pin", project)  # so that it is frozen at once
        run("finish", project, "--max-error", 0.5)
        while json.loads(run("status", project, "--json"))["finish"]["phase"] != "done":
            position = ids.index(project.next_task()["id"])
            annotate(position, [*truth[:IMPORTED], *open_tasks][position]["annotations"][0])
            run("cycle", project)
    elif ending:
        run(ending, project)
    run("export", project, "--out", export, "--no-onnx")
    seen = observe.project(run, project.id)
    assert ending != "finetune" or "passed" in seen["status"]["fine_tuning"], seen["status"]["fine_tuning"]
    assert ending != "finish" or seen["status"]["finish"]["certified"], seen["status"]["finish"]

    factory, asked = options.get("model"), _as_given(sample, COUNT - 30, COUNT)
    return {
        "id": project.id,
        "config": sample.config,
        "ids": ids,
        "tasks": tasks,
        "later_tasks": truth[COUNT : COUNT + 20],
        "settings": {"own": own_settings, "ours": project.settings()},
        "seen": seen,
        "export": {"factory": factory, "data": asked, "answers": observe.answers(export, factory, asked)},
    }


def _as_given(sample, start, end):
    """Those tasks, as the fields of a `Data`."""
    items = [data["item"] for data, _ in sample.tasks[start:end]]
    if sample.tag == "rectanglelabels":
        return {"images": [np.asarray(picture).tolist() for picture, _ in kinds.shapes(end)[start:]]}
    if "$title" in sample.config:
        return {"inputs": [{name: data[name] for name in ("title", "item")} for data, _ in sample.tasks[start:end]]}
    if "<Image" in sample.config:
        return {"images": samples.digit_arrays(end - start, start)[0].tolist()}
    if "<Table" in sample.config:
        return {"records": [{f"item.{name}": value for name, value in item.items()} for item in items]}
    return {"texts": items}
