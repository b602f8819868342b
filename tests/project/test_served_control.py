"""A project keeps the control that it serves, whatever is added to its config."""

import pytest

from labelsift.project import controls
from labelsift.project.controls import as_planned, config_notes, controls_of
from tests.support import samples
from tests.support.mirror import MirroredProject

ONE = samples.config("text", "ab")
TWO = ONE.replace("<View>", '<View><Rating name="stars" toName="item"/>')


@pytest.fixture
def planned(monkeypatch):
    """The project has its target, but nothing else that names the control, like one that 0.1.0 stored."""
    monkeypatch.setattr(controls, "first_data", lambda *_: [{"item": "some text"}])
    installation = MirroredProject(ONE, []).installation
    installation.client = None
    return lambda config, project=1, **chosen: as_planned(installation, project, config, chosen)


def names(project):
    return [control.name for control in controls_of(project)]


def test_the_control_that_was_served_stays_first(planned):
    assert names(planned(TWO)) == ["label", "stars"]
    assert controls_of(planned(TWO))[0].inputs == controls_of(planned(ONE))[0].inputs
    assert names(planned(TWO, project=2)) == ["stars", "label"]
    assert config_notes(planned(TWO)) == []


def test_a_project_is_narrowed_to_the_control_that_it_names(planned):
    assert names(narrowed := planned(TWO, control="stars")) == ["stars"]
    assert "ignored: 'label' (<Choices>)" in config_notes(narrowed)[0]


def test_a_renamed_control_is_followed_and_one_that_can_no_longer_be_learned_goes_last(planned):
    assert names(planned(ONE.replace('"label"', '"topic"'))) == ["topic"]
    assert names(planned(TWO.replace("<Choices", '<Choices perRegion="true"'))) == ["stars", "label"]
