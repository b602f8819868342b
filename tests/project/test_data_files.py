"""A project reads its reference and its test set as `rank` reads files."""

import csv
import json

from tests.support import samples
from tests.support.mirror import MirroredProject


def test_a_table_of_embedded_images_and_an_export_with_several_votes(tmp_path):
    *pairs, (one, _), (other, _) = samples.digit_uris(22)[10:]
    with (tmp_path / "reference.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("image", "label"), *pairs])

    def task(uri, *votes):
        results = [[{"from_name": "digit", "value": {"choices": [vote]}}] for vote in votes]
        return {"data": {"image": uri}, "annotations": [{"result": result} for result in results]}

    (tmp_path / "test.json").write_text(json.dumps([task(one, "3", "3", "8"), task(other, "5")]))
    files = {"reference": str(tmp_path / "reference.csv"), "test": str(tmp_path / "test.json")}
    run = MirroredProject.of_digits(10, **files).encoded()
    names, codes = run.target.kind.names, run.data.labels[run.target]
    assert names(codes[run.data.reference]) == [str(label) for _, label in pairs]
    assert names(codes[run.data.test]) == ["3", "5"]
