"""What `rank` and `simulate` say of their files, and the CSV that they write."""

import csv
import io
import json
import os

from labelsift.core.ranking_csv import write_table
from tests.support import samples

QUICK = ("--set", "encoder=gradients")


def pictures(folder, labels):
    """A table with the columns scan, source and digit."""
    uris = [uri for uri, _ in samples.digit_uris(len(labels))]
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("image", "source", "digit"), *zip(uris, "w" * len(uris), labels, strict=True)])


def test_both_say_which_columns_and_classes_they_took(product, tmp_path):
    pictures(tmp_path, ["seven"] * 4 + ["eight"] * 3 + ["eihgt"])
    assert "no labels. Its columns are: image, source, digit." in product.refusal("rank", "a.csv", "--labeled", "a.csv")
    said = [
        "a.csv: 8 tasks; input `image`; label `digit`; 8 labels of the kind `classes`;"
        " classes seven (4), eight (3), eihgt (1).",
        "In a.csv, the class 'eihgt' may be a slip for 'eight'. It is taken as a class of its own.",
    ]
    chosen = (*QUICK, "--set", "label_column=digit")
    ranked = product.attempt("rank", "a.csv", "--labeled", "a.csv", *chosen).err.splitlines()
    assert {"a.csv: 8 tasks; input `image`.", *said} <= set(ranked)
    simulated = product.attempt("simulate", "a.csv", "--test", "a.csv", "--seeds", 1, "--json", *chosen)
    assert set(said) <= set(simulated.err.splitlines())
    assert json.loads(simulated.out)["taken"][:2] == said


def test_an_export_whose_annotators_all_disagree_has_labels(product, tmp_path):
    def task(uri, *votes):
        results = [[{"from_name": "digit", "value": {"choices": [vote]}}] for vote in votes]
        return {"data": {"scan": uri}, "annotations": [{"result": result} for result in results]}

    (one, _), (other, _) = samples.digit_uris(2)
    (tmp_path / "a.json").write_text(json.dumps([task(one, "a", "a", "b"), task(other, "a", "b", "b")]))
    run = product.attempt("simulate", "a.json", "--test", "a.json", "--seeds", 1, "--pollute", "repeated", *QUICK)
    assert (run.code, "classes a (1), b (1)." in run.err) == (0, True), run.err


def test_texts_that_cannot_be_fetched_are_not_ranked_by_their_addresses(product, tmp_path):
    (tmp_path / "a.csv").write_text("text\n/data/upload/1/note.txt\n")
    assert "LABEL_STUDIO_URL" in product.refusal("rank", "a.csv")


def test_odd_file_names_survive_in_the_ranking(product, tmp_path):
    (tmp_path / "pool").mkdir()
    for name, (png, _) in zip((b"caf\xe9.png", b"caf\xe8.png", b"a\rb.png"), samples.digits(3), strict=True):
        (tmp_path / "pool" / os.fsdecode(name)).write_bytes(png)
    product("rank", "pool", "--out", "ranking.csv", *QUICK)
    with (tmp_path / "ranking.csv").open(encoding="utf-8", newline="") as file:
        assert {line["id"] for line in csv.DictReader(file)} == {"caf\\xe9.png", "caf\\xe8.png", "a\rb.png"}


def test_only_a_row_with_a_carriage_return_is_quoted_throughout():
    write_table(["id", "n"], [["a", 1], ["b\rc", 2]], text := io.StringIO())
    assert text.getvalue() == 'id,n\na,1\n"b\rc","2"\n'


def test_labels_in_a_pool_are_said_to_be_ignored_and_go_last_as_labeled(product, tmp_path):
    pictures(tmp_path, ["seven", "eight", "seven", "", "", ""])
    chosen = (*QUICK, "--set", "label_column=digit")
    assert "In a.csv, 3 tasks have labels, which are ignored" in product.attempt("rank", "a.csv", *chosen).err
    assert "ignored" not in product.attempt("rank", "a.csv", "--labeled", "a.csv", *chosen).err
    assert {row["id"] for row in product.table("rank", "a.csv", "--labeled", "a.csv", *chosen)[3:]} == set("012")


def test_a_test_set_that_is_learned_from_is_said_to_flatter(product, tmp_path):
    pictures(tmp_path, ["seven", "eight"] * 6)
    header, *rows = (tmp_path / "a.csv").read_text().splitlines(keepends=True)
    (tmp_path / "train.csv").write_text("".join([header, *rows[:8]]))
    (tmp_path / "test.csv").write_text("".join([header, *rows[8:]]))
    chosen = ("--seeds", 1, *QUICK, "--set", "label_column=digit")
    assert "Of the 12 test tasks, 8 are also" in product("simulate", "train.csv", "--test", "a.csv", *chosen)
    assert "also among" not in product("simulate", "train.csv", "--test", "test.csv", *chosen)


def test_a_slip_is_found_in_another_case_and_a_ranking_under_another_name_is_said_to_be_csv(product, tmp_path):
    pictures(tmp_path, ["change_pin"] * 4 + ["Change Pin"])
    run = product.attempt("rank", "a.csv", "--labeled", "a.csv", "--out", "r.xlsx", *QUICK, "--set=label_column=digit")
    assert "'Change Pin' may be a slip for 'change_pin'" in run.err
    assert "r.xlsx holds CSV" in run.err


def test_settings_in_another_encoding_and_an_export_as_the_model_are_named(product, tmp_path):
    pictures(tmp_path, ["seven", "eight"])
    (tmp_path / "model").mkdir()
    (tmp_path / "model/labelsift.json").write_text("{}")
    assert "labelsift.load" in product.refusal("rank", "a.csv", "--model", "model")
    (tmp_path / ".env").write_text("LABELSIFT_DEVICE=cpu\n", "utf-16")
    assert ".env is not in UTF-8" in product.refusal("rank", "a.csv")
