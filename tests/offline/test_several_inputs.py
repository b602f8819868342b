"""`rank` and `simulate` on tasks with several inputs, and on files that are no images."""

import csv
import json
import wave

import numpy as np
import pytest

import labelsift
from labelsift.pipeline.readable import readable
from labelsift_connectors.files import read_data
from tests.support import samples
from tests.support.series import as_csv, waves

QUICK = ("--set", "encoder=gradients+gradients")


def pairs(path, names=("left", "right")):
    """The same few pictures on the left; the label goes by the right one."""
    uris = samples.digit_uris(40)
    rows = [{"left": uris[n % 3][0], "right": uri, "label": digit} for n, (uri, digit) in enumerate(uris)]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, [*names, "label"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows([*rows, rows[5]])


def test_only_a_whole_pair_is_a_copy_and_the_order_of_columns_makes_no_difference(product, tmp_path):
    pairs(tmp_path / "a.csv")
    pairs(tmp_path / "b.csv", ("right", "left"))
    assert "each task is `left` and `right` together" in product.attempt("rank", "a.csv", *QUICK).err
    flagged = [(line["id"], line["flag"]) for line in product.table("rank", "a.csv", *QUICK) if line["flag"]]
    assert flagged == [("40", "duplicate")]
    same = product("rank", "a.csv", "--labeled", "a.csv", *QUICK)
    assert product("rank", "b.csv", "--labeled", "a.csv", *QUICK) == same
    for named in (("--content-column", "left", "--content-column", "right"), ("--set=content_column=left,right",)):
        assert product("rank", "b.csv", "--labeled", "a.csv", *named, *QUICK) == same
    repeated = ("--set", "content_column=left", "--set", "content_column=right")
    assert "input `left`, `right`" in product.attempt("rank", "b.csv", *repeated, *QUICK).err


def test_files_that_differ_in_their_inputs_are_refused(product, tmp_path):
    pairs(tmp_path / "a.csv")
    pairs(tmp_path / "half.csv", ("left",))
    assert "no column right" in product.refusal("rank", "half.csv", "--labeled", "a.csv")
    assert "same inputs in both" in product.refusal("rank", "a.csv", "--labeled", "half.csv")
    polluted = product.refusal("simulate", "a.csv", "--test", "a.csv", "--pollute", "repeated")
    assert "`left` (image) and `right` (image). Leave out --pollute" in polluted
    assert "lie in one text" in product.refusal("rank", "a.csv", "--set=kind=entities", "--content-column=left,right")


def test_a_program_gives_inputs_by_name_or_by_place(product):
    pngs, digits = zip(*samples.digits(40), strict=True)
    options, media = {"encoder": "gradients+gradients"}, ["image", "image"]
    known = labelsift.Data(
        inputs={"a": [pngs[0]] * 30, "b": pngs[:30]}, media=media, labels=list(map(str, digits[:30]))
    )

    def answers(tasks, **more):
        ranking = labelsift.rank(labelsift.Data(inputs=tasks, media=media), labeled=known, options=options | more)
        return {line.id: line.predicted for line in ranking}

    by_place = answers([(pngs[0], png) for png in pngs[30:]])
    assert len(set(by_place.values())) > 3
    assert answers([{"b": png, "a": pngs[0]} for png in pngs[30:]]) == by_place
    assert len(answers([{"b": png, "c": png} for png in pngs[30:]], content_column="b", encoder="gradients")) == 10
    with pytest.raises(labelsift.InputError, match="under the same names"):
        answers([{"b": png, "c": png} for png in pngs[30:]])


def test_a_flat_folder_is_ranked_with_one_by_class_and_a_damaged_file_costs_only_its_task(product, tmp_path):
    truth = {}
    for n, (columns, label) in enumerate(waves(30)):
        (folder := tmp_path / ("pool" if n < 10 else f"known/{label}")).mkdir(parents=True, exist_ok=True)
        (folder / f"{n}.csv").write_text(as_csv(columns))
        truth |= {f"{n}.csv": label} if n < 10 else {}
    (tmp_path / "pool/broken.csv").write_text("no numbers")
    *lines, last = product.table("rank", "pool", "--labeled", "known")
    assert {line["id"]: line["predicted"] for line in lines} == truth
    assert (last["id"], last["flag"]) == ("broken.csv", "unreadable")


def test_sounds_have_the_same_keys_from_a_folder_a_table_and_a_program(tmp_path):
    paths = [tmp_path / f"{n}.wav" for n in range(3)]
    for n, path in enumerate(paths[:2]):
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes((9000 * np.sin(np.arange(4000) / (n + 2))).astype("<i2").tobytes())
    paths[2].write_bytes(b"RIFF and no more")
    (tmp_path / "a.json").write_text(json.dumps([{"audio": path.name} for path in paths]))
    given = (read_data(tmp_path), read_data(tmp_path / "a.json"), labelsift.Data(inputs=paths))
    first, *others = (readable(data, "whole") for data in given)
    assert (len(set(first.keys)), list(first.unreadable)) == (2, [2])
    assert [one.keys for one in others] == [first.keys] * 2


def test_a_task_that_lacks_one_of_its_files_is_ranked_by_the_others(product, tmp_path):
    uris, rows = samples.digit_uris(12), []
    for n, (columns, _) in enumerate(waves(12)):
        (tmp_path / f"{n}.csv").write_text(as_csv(columns))
        rows.append({"photo": "" if n in (0, 2) else uris[n][0], "trace": "" if n in (1, 2) else f"{n}.csv"})
    (tmp_path / "a.json").write_text(json.dumps(rows))
    lines = product.table("rank", "a.json", "--content-column=photo,trace:series", "--set=encoder=gradients+")
    assert {line["id"]: line["reason"] for line in lines if line["flag"]} == {"2": "it lacks all its inputs"}
