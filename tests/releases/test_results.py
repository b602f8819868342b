"""`rank` and `simulate` return what earlier releases did, for the same data and networks.

Our heads for classes and sets also learn from names and from the pool, so those are off for the comparison with 0.1.0.
The one for sets then also takes its classes to be independent, and has that release's penalties.
Our head for entities is another one than 0.1.0's, and is held only to do as well.
"""

from functools import cache

import pytest

from labelsift.kinds.entities.kind import Entities
from labelsift.kinds.multi_label.model import SetHead
from labelsift.models import neighbourhoods
from tests.releases import files, observe
from tests.releases.compare import assert_holds, assert_order, assert_similar_order, rounding_of, rounds_alike

WITH_EVERY_SELECTOR = ("classes", "multi-label", "entities", "answers", "own-image-model")
USUAL = {"numbers": "oracle", "ratings": "oracle", "no-labels": "coverage", "polluted-images": "rts"}


def every_recorded(call, quick):
    """`quick` tells by case and selector which of the first release's belong in the default run."""
    calls = [
        pytest.param(
            release,
            name,
            selector,
            id=f"{release.name}-{name}-{selector}",
            marks=() if release.name == files.FIRST and quick(name, selector) else pytest.mark.slow,
        )
        for release in files.releases_with(files.RESULTS)
        for name, case in files.read_json(release / files.RESULTS).items()
        for selector in case[call]
    ]
    return pytest.mark.parametrize(("release", "name", "selector"), calls)


def is_mended_rts(release, name, selector):
    """On pictures, 0.1.0 set the threshold for noise too low, and held out some of even a few labels."""
    return release.name == files.FIRST and "image" in name and selector == "rts"


@pytest.fixture(scope="module")
def cases_of(tmp_path_factory):
    @cache
    def unpacked(release):
        networks = files.unpack(release / files.NETWORKS, tmp_path_factory.mktemp("networks"))
        return files.read_json(release / files.RESULTS, networks)

    return unpacked


@pytest.fixture
def only_labels_teach(monkeypatch, release):
    if release.name != files.FIRST:
        return
    for kind in ("classes", "multi_label"):
        monkeypatch.setattr(f"labelsift.kinds.{kind}.kind.class_phrases", lambda classes, hints: [""] * len(classes))
    monkeypatch.setattr("labelsift.kinds.multi_label.kind.threshold_for_f1", lambda chances: 0.5)
    monkeypatch.delattr(SetHead, "doubt")
    monkeypatch.setattr(SetHead, "single", property(lambda model: 0, lambda model, share: None))
    for name, value in {"STRENGTH": 20, "FOR_BIAS": 3, "LEEWAY": 0}.items():
        monkeypatch.setattr(f"labelsift.kinds.multi_label.head.{name}", value)
    monkeypatch.setattr(neighbourhoods, "NEIGHBOURS", 0)


@every_recorded("rank", lambda name, selector: name in WITH_EVERY_SELECTOR or selector == USUAL.get(name, "errors"))
def test_the_ranking_is_the_same(cases_of, only_labels_teach, release, name, selector):
    case = cases_of(release)[name]
    found, recorded = observe.ranking(case, selector), case["rank"][selector]
    assert found["selector"] == recorded["selector"]
    if (release.name, name) == (files.FIRST, "entities"):
        flags = [{line["id"]: line["flag"] for line in one["lines"]} for one in (found, recorded)]
        assert flags[0] == flags[1]
        labels = Entities.labels_in(observe.data(case["pool"]))
        right = [sum(line["predicted"] == labels[line["id"]] for line in one["lines"]) for one in (found, recorded)]
        assert right[0] >= right[1] > 0
    elif is_mended_rts(release, name, selector):
        kept = ("predicted", "confidence")
        answers = [{line["id"]: [line[key] for key in kept] for line in one["lines"]} for one in (found, recorded)]
        assert_holds(*answers, rounding_of(release))
    elif (release.name, name) == (files.FIRST, "multi-label"):  # its fit ends a step apart, which tips a close call
        assert_similar_order(found["lines"], recorded["lines"])
        assert_holds(
            *({line["id"]: line["confidence"] for line in one["lines"]} for one in (found, recorded)),
            rounding_of(release),
        )
    elif (release.name, name) == (files.FIRST, "polluted-images"):  # it missed one of the blacked-out pictures
        assert_similar_order(found["lines"], recorded["lines"])
    else:
        assert_order(release, found["lines"], recorded["lines"])


@every_recorded("simulate", lambda name, selector: name in ("classes", "entities", "arrays") and selector == "coverage")
def test_the_curves_are_the_same(cases_of, only_labels_teach, release, name, selector):
    case = cases_of(release)[name]
    recorded = case["simulate"][selector]
    if "own" in name:  # dropout's masks depend on the batch, and were cached by this ranking when it was recorded
        observe.ranking(case, selector)
    if (release.name, name) == (files.FIRST, "entities") or is_mended_rts(release, name, selector):
        assert observe.simulation(case, selector)["curves"][selector][-1] >= recorded["curves"][selector][-1] - 0.05
        return
    if not rounds_alike(release):
        recorded = {part: recorded[part] for part in ("metric", "labels", "curves", "baseline")}
    close_call = 0.02 * ((release.name, name) == (files.FIRST, "multi-label"))  # one tick of the small test set
    assert_holds(observe.simulation(case, selector), recorded, max(rounding_of(release), close_call))


@pytest.mark.parametrize("release", files.releases_with(files.RESULTS), ids=lambda release: release.name)
@pytest.mark.parametrize("name", ["classes", "multi-label"])
def test_the_default_head_does_as_well(cases_of, release, name):
    case = cases_of(release)[name]
    found, recorded = observe.simulation(case, "coverage"), case["simulate"]["coverage"]
    assert found["curves"]["coverage"][-1] >= recorded["curves"]["coverage"][-1] - 0.05
