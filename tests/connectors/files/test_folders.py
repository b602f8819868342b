"""Folders and zips of pictures as people have them: with stray files, links, and names in any script."""

import io
import unicodedata
import zipfile

import pytest
from PIL import Image

from labelsift_connectors.files import read_data
from tests.support.samples import encoded

PICTURE = encoded(Image.new("RGB", (8, 8)))
PETS = [f"{name}/{number}.png" for name in ("cat", "dog") for number in range(3)]
IN_PARTS = [f"{part}/{name}" for part in ("train", "test") for name in PETS]


def folder_of(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(PICTURE)
    return root


@pytest.mark.parametrize(
    "names",
    [
        [*IN_PARTS, "LICENSE"],
        [*IN_PARTS, "cover.jpg", "paper.pdf"],
        [*IN_PARTS, "unlabeled/0.png"],
        [*PETS, "Unlabelled/0.png"],
        [*IN_PARTS, "train/cover.png", "test/cover.png"],
        [*(f"seg_{part}/seg_{part}/{name}" for part in ("train", "test") for name in PETS), "seg_pred/seg_pred/0.png"],
        [f"{part}_set/{name}" for part in ("training", "test") for name in PETS],
        [*(f"set/{name}" for name in IN_PARTS), "set/README", "LICENSE"],
        [*(f"pets/{name}" for name in PETS), "pets/LICENSE"],
    ],
)
def test_a_stray_file_changes_no_class(tmp_path, names):
    data = read_data(folder_of(tmp_path, names))
    assert data.class_names == ["cat", "dog"]
    assert all(
        (label or "") == "".join({"cat", "dog"} & {*name.split("/")})
        for name, label in zip(data.ids, data.labels, strict=True)
    )


def test_folders_within_a_class_are_no_classes(tmp_path):
    names = [*IN_PARTS[:6], "test/dog/0.png", *(f"test/dog/{year}/{n}.png" for year in (2025, 2026) for n in range(4))]
    assert read_data(folder_of(tmp_path, names)).class_names == ["cat", "dog"]


def test_notes_in_xml_beside_pictures_are_not_taken_for_boxes(tmp_path):
    (folder_of(tmp_path, ["a.png", "b.png"]) / "a.xml").write_text("<metadata/>")
    assert read_data(tmp_path).ids == ["a.png", "b.png"]


def test_parts_that_are_taken_for_classes_are_named(tmp_path):
    assert "test, train are taken for classes" in read_data(folder_of(tmp_path, [*IN_PARTS, "docs/0.png"])).notes[0]


def test_a_class_may_be_called_train(tmp_path):
    data = read_data(folder_of(tmp_path, ["train/0.png", "bus/0.png"]))
    assert (data.labels, data.notes) == (["bus", "train"], [])


def test_a_link_takes_no_files_from_the_folder_that_it_leads_to_and_thumbnails_are_no_tasks(tmp_path):
    folder_of(tmp_path, ["cat/2026/0.png", "dog/2026/0.png", "dog/@eaDir/0.png/THUMB.jpg"])
    (tmp_path / "best").symlink_to("cat")
    assert read_data(tmp_path).labels == ["cat", "dog"]


def test_an_accent_makes_one_class_however_it_is_stored(tmp_path):
    names = [
        f"{part}/{unicodedata.normalize(form, name)}/0.png"
        for part, form in (("train", "NFC"), ("test", "NFD"))
        for name in ("Käse", "Brot")
    ]
    assert read_data(folder_of(tmp_path, names)).class_names == ["Brot", "Käse"]


@pytest.mark.parametrize(("name", "encoding"), [("Käse", "utf-8"), ("猫", "utf-8"), ("Käse", "cp437")])
def test_a_zip_need_not_say_how_its_names_are_written(tmp_path, name, encoding):
    stand_in = "Q" * len(name.encode(encoding))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for folder in (stand_in, "Brot"):
            archive.writestr(f"{folder}/0.png", PICTURE)
    (tmp_path / "a.zip").write_bytes(file.getvalue().replace(f"{stand_in}/".encode(), f"{name}/".encode(encoding)))
    data = read_data(tmp_path / "a.zip")
    assert (data.labels, data.raw(1)) == (["Brot", name], PICTURE)


@pytest.mark.parametrize("suffix", ["jfif", "jp2", "ppm", "HEIC"])
def test_a_table_names_pictures_by_their_rarer_suffixes_too(tmp_path, suffix):
    folder_of(tmp_path, [f"a.{suffix}", f"b.{suffix}"])
    (tmp_path / "a.csv").write_text(f"filename,label\na.{suffix},cat\nb.{suffix},dog\n")
    data = read_data(tmp_path / "a.csv")
    assert (data.medium, data.raw(0)) == ("image", PICTURE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251"])
def test_text_files_are_read_in_the_encoding_that_they_were_saved_in(tmp_path, encoding, caplog):
    german, russian = "Die Größe passt leider nicht, schöne Grüße", "Привет, как дела? Посылка пришла вовремя."
    texts = [f"{russian if encoding == 'cp1251' else german} {n}" for n in range(2)]
    for n, text in enumerate(texts):
        (tmp_path / f"{n}.txt").write_text(text, encoding)
    data = read_data(tmp_path)
    assert [data.raw(0), data.raw(1)] == texts
    assert caplog.text.count("0.txt is read as") == len(caplog.records) == encoding.startswith("cp")


def test_a_zip_whose_names_start_with_a_dot_and_a_slash_hides_nothing(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "pets.zip", "w") as archive:
        for name in PETS:
            archive.writestr(f"./{name}", PICTURE)
    assert read_data(file).ids == PETS


def test_classes_that_sound_like_parts_stay_classes(tmp_path):
    names = [f"{name}/{time}/0.png" for name in ("freight_train", "toy_train") for time in ("day", "night")]
    assert read_data(folder_of(tmp_path, names)).class_names == ["freight_train", "toy_train"]
