"""What a user sees of labelsift, as plain values. The recorder and the tests look in the same way."""

import csv
import io
import json
from functools import partial

import numpy as np

import labelsift

LINE = ("id", "score", "predicted", "confidence", "flag")


def project(run, number):
    """`run` runs a command and returns what it printed."""

    def table(*arguments):
        lines = csv.DictReader(io.StringIO(run(*arguments, number, "--limit", 1000)))
        types = {"id": int, "task_id": int, "score": float, "confidence": float}
        return [
            {name: types.get(name, str)(cell) if cell else None for name, cell in line.items() if name != "link"}
            for line in lines
        ]

    return {
        "status": json.loads(run("status", number, "--json")),
        "versions": json.loads(run("versions", number, "--json")),
        "queue": table("queue"),
        "second_look": table("second-look"),
        "labels": [
            {name: line[name] for name in ("id", "label", "source", "confidence")}
            for line in csv.DictReader(io.StringIO(run("labels", number)))
        ],
        "annotators": run("annotators", number),
    }


def data(fields):
    """Images and arrays are recorded as lists."""
    images = {"images": partial(np.array, dtype=np.uint8)}
    arrays = images | dict.fromkeys(("probs", "activations", "embeddings"), partial(np.array, dtype=np.float32))
    return labelsift.Data(**{name: arrays[name](value) if name in arrays else value for name, value in fields.items()})


def answers(folder, factory, fields):
    found = labelsift.load(folder, model=factory, device="cpu").predict(data(fields))
    return [{"predicted": one.answer, "confidence": one.confidence} for one in found]


def ranking(case, selector):
    sets = {name: data(case[name]) for name in ("pool", "labeled", "reference") if name in case}
    found = labelsift.rank(**sets, selector=selector, options=case["options"])
    return {"selector": found.selector, "lines": [{name: getattr(line, name) for name in LINE} for line in found]}


def simulation(case, selector):
    sets = {name: data(case[name]) for name in ("test", "labeled", "reference") if name in case}
    found = labelsift.simulate(
        data(case["pool"]), **sets, selectors=[selector], batch=8, budget=24, seeds=1, options=case["options"]
    )
    return found.model_dump(mode="json", exclude={"notes"})
