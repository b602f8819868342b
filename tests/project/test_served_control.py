"""A project keeps the control that it serves, whatever is added to its config."""

import pytest

from labelsift.core.errors import InputError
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


def test_a_second_control_is_noted_and_the_first_is_still_served(planned):
    assert repr(controls_of(planned(TWO))) == repr(controls_of(planned(ONE)))
    assert config_notes(planned(ONE)) == []
    assert "ignored: 'stars' (<Rating>)" in config_notes(planned(TWO))[0]
    assert controls_of(planned(TWO, control="stars"))[0].name == "stars"
    with pytest.raises(InputError, match="control=NAME"):
        planned(TWO, project=2)


def test_a_renamed_control_is_followed_but_another_never_stands_in_for_one_that_is_refused(planned):
    assert controls_of(planned(ONE.replace('"label"', '"topic"')))[0].name == "topic"
    with pytest.raises(InputError, match=r"'label' has nested choices.*--set control=stars"):
        planned(TWO.replace("<Choices", '<Choices allowNested="true"'))
