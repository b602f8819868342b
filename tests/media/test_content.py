"""Content as people have it, and past our limits."""

import gzip
import json
import os
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_sample_images

import labelsift
from labelsift import Data
from labelsift.media import MEDIA
from tests.support import samples
from tests.support.product import without_progress

PHOTO = Image.fromarray(load_sample_images().images[1]).resize((160, 120))
GREY = PHOTO.convert("L")
FORMS = {
    "grey": (GREY, samples.encoded(GREY, "JPEG")),
    "palette": (PHOTO, samples.encoded(PHOTO.quantize())),
    "transparent": (
        GREY,
        samples.encoded(Image.merge("LA", [Image.new("L", PHOTO.size), GREY.point(lambda shade: 255 - shade)])),
    ),
    "CMYK": (PHOTO, samples.encoded(PHOTO.convert("CMYK"), "JPEG")),
    "16-bit": (GREY, samples.encoded(Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257))),
    "floats": (GREY, samples.encoded(Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF")),
    "GIF": (PHOTO, samples.encoded(PHOTO, "GIF")),
    "WebP": (PHOTO, samples.encoded(PHOTO, "WEBP")),
    "huge": (PHOTO, samples.encoded(PHOTO.resize((8000, 6000), 0), "JPEG")),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_picture_looks_as_it_does_in_a_browser(name):
    expected, file = FORMS[name]
    seen = np.asarray(MEDIA["image"]().decode(file).resize(PHOTO.size), float)
    assert abs(seen - np.asarray(expected.convert("RGB"))).mean() < 6


def test_a_folder_of_odd_pictures_is_ranked_whole(product, tmp_path):
    files = {f"{name}.png": file for name, (_, file) in FORMS.items()}
    files |= {
        f"{width}x{height}": samples.encoded(PHOTO.resize((width, height)))
        for width, height in ((1, 1), (2, 3), (5000, 1))
    }
    broken = {"cut.jpg": FORMS["CMYK"][1][:900], "empty.png": b"", "page.jpg": b"<html>Sign in</html>"}
    (tmp_path / "pool").mkdir()
    for name, file in (files | broken).items():
        (tmp_path / "pool" / name).write_bytes(file)
    lines = product.table("rank", "pool", "--set", "image_size=56")
    assert len(lines) == len(files | broken)
    assert {line["id"] for line in lines if line["flag"] == "unreadable"} == set(broken)


def test_texts_of_any_script_length_or_type_are_ranked(product, tmp_path):
    texts = [
        "هل ضاعت بطاقتي؟",
        "カードをなくしました",
        "บัตรหาย",
        "lone \ud800 half",
        "word and more " * 200_000,
        12.5,
        None,
    ]
    (tmp_path / "pool.json").write_text(json.dumps([{"text": text} for text in texts]))
    assert {line["id"]: line["flag"] for line in product.table("rank", "pool.json")} == dict.fromkeys("012345", "") | {
        "6": "empty"
    }
    ranking = labelsift.rank(Data(texts=texts[:5], kind="entities"))
    assert [(line.id, "split it" in line.reason) for line in ranking if line.flag] == [(4, True)]


def claimed_png(side):
    data = samples.encoded(Image.new("1", (1, 1)))
    header = b"IHDR" + side.to_bytes(4) * 2 + data[24:29]
    return data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:]


RANK_EACH_IN_LITTLE_MEMORY = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**29,) * 2)
from labelsift.cli.main import main
for name in sys.argv[1:]:
    try:
        main(["rank", name])
    except SystemExit as stopped:
        print(stopped.code)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory")
def test_past_a_limit_comes_a_refusal_that_takes_little_memory(tmp_path):
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"a" * 2**24, 1) * 130)
    (tmp_path / "deep.json").write_text("[" * 10**6)
    with zipfile.ZipFile(tmp_path / "claims.npz", "w") as archive, archive.open("images.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (10**6, 999, 999)})
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.png", bytes(201 * 2**20))
    for side in (13_000, 90_000):
        (tmp_path / f"pixels{side}").mkdir()
        (tmp_path / f"pixels{side}/a.png").write_bytes(claimed_png(side))
    causes = {
        "bomb.csv.gz": "2 GB",
        "deep.json": "nested",
        "claims.npz": "Split it",
        "large.zip": "200 MB",
        "pixels13000": "pixels",
        "pixels90000": "pixels",
    }
    run = subprocess.run(
        [sys.executable, "-c", RANK_EACH_IN_LITTLE_MEMORY, *causes],
        capture_output=True,
        text=True,
        env={"HOME": tmp_path, "OMP_NUM_THREADS": "1", "PYTHONPATH": os.environ.get("PYTHONPATH", "")},
    )
    assert run.stdout.split() == ["2"] * len(causes), run.stderr
    for cause, line in zip(causes.values(), without_progress(run.stderr).splitlines(), strict=True):
        assert cause in line


def test_pickled_weights_and_a_models_own_code_are_never_run(product, tmp_path):
    (folder := tmp_path / "model").mkdir()
    (tmp_path / "pool.csv").write_text("text\nhello\n")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}})
    )
    torch.save({}, folder / "pytorch_model.bin")
    assert "safetensors" in product.refusal("rank", "pool.csv", "--model", folder)
    (folder / "model.safetensors").touch()
    assert "no code of its own" in product.refusal("rank", "pool.csv", "--set", f"encoder={folder}")
    assert not (tmp_path / "ran").exists()
