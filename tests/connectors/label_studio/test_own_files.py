"""Which addresses are taken for Label Studio's own files."""

import pytest

from labelsift_connectors.label_studio.own_files import OwnFiles

FILES = OwnFiles(None, "https://labels.example/ls/")


@pytest.mark.parametrize(
    ("value", "path"),
    [
        ("/data/upload/1/a.png", "data/upload/1/a.png"),
        ("/ls/data/upload/1/a.png", "data/upload/1/a.png"),
        ("upload/9/a #1.png", "data/upload/9/a%20%231.png"),
        ("/ls/storage-data/uploaded/?filepath=upload/9/a.png", "data/upload/9/a.png"),
        ("https://labels.example/ls/data/local-files/?d=data/upload/a%20b", "data/local-files/?d=data/upload/a%20b"),
        ("http://LABELS.example/ls/data/local-files?d=a", "data/local-files?d=a"),
        ("//labels.example/ls/tasks/4/resolve/?fileuri=x", "tasks/4/resolve/?fileuri=x"),
    ],
)
def test_its_files_are_asked_for_at_our_address_for_it(value, path):
    assert str(FILES.address(1, value)) == f"{FILES.base}{path}"


@pytest.mark.parametrize(
    "value",
    [
        "https://other.example/ls/data/local-files/?d=a",
        "https://labels.example/second/data/local-files/?d=a",
        "https://labels.example:8443/ls/data/upload/1/a.png",
        "https://labels.example@other.example/ls/data/upload/1/a.png",
        "https://labels.example/ls/pictures/a.png",
    ],
)
def test_other_addresses_stay_as_they_are(value):
    assert (str(url := FILES.address(1, value)), FILES.path_inside(url)) == (value, None)
