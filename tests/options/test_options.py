from datetime import datetime

import pytest

from labelsift import options
from labelsift.core.errors import InputError
from labelsift.options.schedule import next_time


def test_changes_are_typed_and_kept_for_each_selector():
    stored = options.merge({}, options.from_pairs(["k=5", "audit-share=0.2", "screen=false"], selector="nns"))
    assert stored == {"selector": "nns", "nns.k": 5, "audit_share": 0.2, "screen": False}
    assert options.merge(stored, {"selector": "gini", "screen": ""}) == {
        "selector": "gini",
        "nns.k": 5,
        "audit_share": 0.2,
    }


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("windwo=5", "Did you mean window"),
        ("window=lots", "window=lots is not valid"),
        ("audit_share=nan", "audit_share"),
        ("selector=best", "Choose one of: coverage"),
        ("nns.k=0", "nns.k=0"),
        ("gini.k=1", "no option gini.k"),
        ("schedule=often", "such as 10m"),
        ("exclude_annotators=ann;bob", "is not valid: give Label Studio's user ids, which are numbers, .* 4,7.$"),
        ("exclude_annotators=4,²", "user ids"),
        ("target=90%", "give a plain number"),
        ("window", "KEY=VALUE"),
    ],
)
def test_a_bad_option_is_named(pair, message):
    with pytest.raises(InputError, match=message):
        options.merge({}, options.from_pairs([pair]))


@pytest.mark.parametrize("kind", ["classes", "multi-label", "entities", "answers"])
def test_a_target_for_a_share_is_at_most_one(kind):
    options.require_fit({"target": "1"}, kind)
    options.require_fit({"target": ""}, kind)
    with pytest.raises(InputError, match=r"target=85 is not valid: .* give 0\.85 for 85%"):
        options.require_fit({"target": "85"}, kind)


def test_a_target_for_numbers_is_in_their_unit():
    options.require_fit(stored := options.merge({}, {"target": "90"}), "numbers")
    assert options.parse(stored, "numbers").target == 90


@pytest.mark.parametrize(("day", "name"), [("0", "Sunday"), ("7", "Sunday"), ("1-5", "Monday"), ("wed", "Wednesday")])
def test_cron_days_count_from_sunday(day, name):
    saturday = datetime(2027, 1, 2, 12).astimezone()
    assert f"{datetime.fromtimestamp(next_time(f'0 6 * * {day}', saturday.timestamp())):%A}" == name


@pytest.mark.parametrize("key", ["exclude_annotator", "nns.kk", "near_duplicate.enabled"])
def test_a_mistyped_option_is_refused_also_when_it_is_reset(key):
    with pytest.raises(InputError, match="There is no"):
        options.merge({"exclude_annotators": "4"}, {key: ""})
    assert options.merge({}, {"k": "", "nns.k": None, "seed": ""}) == {}


@pytest.mark.parametrize(("key", "message"), [("classes", "the selector seek"), ("prefill", "only for projects")])
def test_an_option_that_belongs_elsewhere_says_where(key, message):
    with pytest.raises(InputError, match=message):
        options.for_ranking({key: "true"}, None)
