import pytest


@pytest.fixture(autouse=True)
def on_the_cpu(own_settings, monkeypatch):
    """As the recordings were made. A GPU computes in half precision, and draws other dropout masks."""
    monkeypatch.setenv("LABELSIFT_DEVICE", "cpu")
