"""Record what `rank` and `simulate` return, together with the data that they were given."""

import numpy as np

import labelsift
from tests.releases import files, observe
from tests.support import kinds, samples

SCREENED_WITH = ["coverage", "errors", "rts"]  # the screen is slow, and the same for every selector


def record_results(release, networks):
    cases = _cases(networks)
    for name, case in cases.items():
        case["rank"], case["simulate"] = {}, {}
        for selector in SCREENED_WITH if "polluted" in name else samples.selectors_for(case["kind"]):
            try:
                case["rank"][selector] = observe.ranking(case, selector)
                if "test" in case:
                    case["simulate"][selector] = observe.simulation(case, selector)
            except labelsift.InputError as error:
                print(f"{name}, {selector}: {error}")
    files.write_json(release / files.RESULTS, cases, networks)


def _cases(networks):
    encoder, gradients = {"encoder": str(networks / "encoder")}, {"encoder": "gradients"}
    digit_model = {"model": f"{networks / 'digits/model.py'}:build"}
    reference = _digits(1500, 1580)

    def case(kind, make, options, **more):
        sets = {"pool": make(0, 40), "labeled": make(40, 80), "test": make(80, 120)}
        return {"kind": kind, "options": options, **sets, **more}

    def texts(kind, model=None):
        options = encoder | ({"model": str(networks / model)} if model else {})
        return case(kind, lambda start, end: _fields(kinds.data_of(kind, start, end)), options)

    def polluted(make, options):
        pool = observe.data(make(0, 50))
        for seed, way in enumerate(("synthetic", "repeated", "blacked-out")):
            pool = labelsift.pollute(pool, way, share=0.15, seed=seed)
        return {"kind": "classes", "options": options, "pool": _fields(pool), "labeled": make(50, 290)}

    def sentences(start, end):
        return _fields(kinds.data_of("classes", start, end))

    return {
        "classes": texts("classes"),
        "multi-label": texts("multi-label"),
        "entities": texts("entities"),
        "answers": texts("answers", "reader"),
        "numbers": case("numbers", _trips, {}),
        "ratings": case("numbers", _ratings, encoder),
        "images": case("classes", _digits, gradients),
        "own-image-model": case("classes", _digits, digit_model, reference=reference),
        "own-text-model": texts("classes", "classifier") | {"reference": sentences(120, 180)},
        "own-tagger": texts("entities", "tagger"),
        "arrays": case("classes", _arrays, {}, reference=_arrays(120, 200)),
        "no-labels": {"kind": "classes", "options": encoder, "pool": sentences(0, 40)},
        "polluted-images": polluted(_digits, gradients | {"false_alarms": 0.1}),
        "polluted-texts": polluted(sentences, encoder | {"false_alarms": 0.1}),
    }


def _fields(data):
    found = {name: getattr(data, name) for name in ("texts", "questions", "labels")}
    if data.images is not None:
        found["images"] = [np.atleast_3d(image)[..., 0].tolist() for image in map(np.asarray, data.images)]
    return {name: list(values) for name, values in found.items() if values is not None}


def _digits(start, end):
    images, labels = samples.digit_arrays(end - start, start)
    return {"images": images.tolist(), "labels": list(map(str, labels)), "class_names": list("0123456789")}


def _trips(start, end):
    tasks = kinds.numbers(end).tasks[start:]
    return {
        "records": [data["item"] for data, _ in tasks],
        "outputs": [data["output"] for data, _ in tasks],
        "labels": [values[0]["number"] for _, values in tasks],
    }


def _ratings(start, end):
    tasks = kinds.ratings(end).tasks[start:]
    labels = [values[0]["rating"] for _, values in tasks]
    return {"texts": [data["item"] for data, _ in tasks], "labels": labels, "kind": "numbers"}


def _arrays(start, end):
    """Three overlapping clouds, and a model that is right about most of each."""
    labels = np.arange(start, end) % 3
    activations = np.random.default_rng(start).normal(size=(end - start, 6)) + 1.5 * np.eye(3, 6)[labels]
    odds = np.exp(1.5 * activations[:, :3])
    probs = odds / odds.sum(1, keepdims=True)
    return {"probs": probs.round(6).tolist(), "activations": activations.round(4).tolist(), "labels": labels.tolist()}
