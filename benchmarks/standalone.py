"""Whether the model card's code answers as `labelsift.load`, in a new environment with only what the card installs.

python -m benchmarks.standalone [minilm mpnet multilingual labse dinov2 siglip]
"""

import base64
import io
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

import labelsift
from benchmarks.common import load, print_table, take, timed
from benchmarks.languages import FILES, split
from labelsift.media.image.encoder import DEFAULT_ENCODER, PHOTO_ENCODER
from labelsift.media.text.choice import LARGE_ENGLISH_ENCODER, LARGE_MULTILINGUAL_ENCODER, WIDEST_ENCODER
from labelsift.service.export import export
from tests.support.mirror import MirroredProject
from tests.support.samples import config


def texts(pairs):
    """Labelled texts, and others to ask about: 200 as they are, and 4 that join up to 1,000 of them."""
    pairs = [pairs[n] for n in np.random.default_rng(0).permutation(len(pairs))]
    asked = [" ".join(text.split()) for text, _ in pairs[400:1400]]
    return "text", pairs[:400], [*asked[:200], *(" ".join(asked[:count]) for count in (30, 60, 150, 1000))]


def in_english(folder):
    data = load("banking77/train.jsonl.gz")
    return texts(list(zip(data.texts, data.label_names(), strict=True)))


def in_five_languages(folder):
    """Cut to 70 characters, so that a thousand of them fit into one argument of a command."""
    return texts([(row["text"][:70], row["label"]) for name in FILES.values() for row in split(name)[0]])


def photos(count, folder):
    """Of those to ask about, every other one is stored large and on its side, as a phone does."""
    every, asked = load("clothing/clothing.zip"), []
    data = take(every, np.random.default_rng(0).permutation(len(every))[: 2 * count])
    uris = [f"data:image/jpeg;base64,{base64.b64encode(data.raw(n)).decode()}" for n in range(count)]
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    for n in range(count, 2 * count):
        (file := folder / f"{n}.jpg").write_bytes(data.raw(n))
        if n % 2:
            Image.open(io.BytesIO(data.raw(n))).resize((2000, 2600)).rotate(90, expand=True).save(file, exif=exif)
        asked.append(str(file))
    return "image", list(zip(uris, data.label_names(), strict=False)), asked


def by_the_card(folder, tasks):
    card, venv = (folder / "README.md").read_text(), folder.with_name("venv")
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([sys.executable, "-m", "venv", venv], check=True, env=clean)
    packages = re.search("pip install (.*)", card)[1].split()
    subprocess.run([venv / "bin/pip", "install", "-qq", "--no-compile", *packages], check=True, env=clean)
    (folder / "predict.py").write_text(re.search("```python\n(.*?)```", card, re.DOTALL)[1])
    said = subprocess.check_output([venv / "bin/python", "predict.py", *tasks], cwd=folder, env=clean, text=True)
    return [line.rsplit(" ", 1) for line in said.splitlines()]


CASES = {
    "minilm": (None, in_english),
    "mpnet": (LARGE_ENGLISH_ENCODER, in_english),
    "multilingual": (LARGE_MULTILINGUAL_ENCODER, in_five_languages),
    "labse": (WIDEST_ENCODER, in_five_languages),
    "dinov2": (DEFAULT_ENCODER, partial(photos, 12)),
    "siglip": (PHOTO_ENCODER, partial(photos, 4)),
}


def compare(name):
    encoder, tasks = CASES[name]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LABELSIFT_HOME"], out = f"{scratch}/home", Path(scratch, "model")
        medium, pairs, asked = tasks(Path(scratch))
        classes = sorted({label for _, label in pairs})
        project = MirroredProject(config(medium, classes), pairs, encoder=encoder, audit_share=0)
        project.label(range(1, len(pairs) + 1))
        project.trained()
        seconds = timed(lambda: export(project.installation, 1, out))[1]
        both = list(zip(by_the_card(out, asked), labelsift.load(out).predict(asked), strict=True))
        same = sum(answer == ours.answer for (answer, _), ours in both)
        gap = max(abs(float(confidence) - ours.confidence) for (_, confidence), ours in both)
        return name, f"{same} of {len(both)}", f"{gap:.5f}", round((out / "model.onnx").stat().st_size / 1e6), seconds


if __name__ == "__main__":
    header = ["Encoder", "Same answer", "Largest gap in confidence", "`model.onnx` (MB)", "Export (s)"]
    print_table(header, map(compare, sys.argv[1:] or CASES))
