import pytest


@pytest.fixture
def without_replays(monkeypatch):
    """They take most of a small cycle's time, and finishing makes no use of them."""
    monkeypatch.setattr("labelsift.cycle.measure.against_random", lambda *_, **__: None)
