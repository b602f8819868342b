"""A project for each medium, with two classes that even an untrained encoder tells apart."""

from collections import namedtuple

import numpy as np
import torch
import transformers
from PIL import Image

from tests.support import recordings, samples, series, tiny_networks

CLASSES = ("first", "second")
Case = namedtuple("Case", "tags media encoder data")
"""`data(n, link)` is that of task `n`, whose class is `n % 2`. `link(content, suffix)` gives a file's address."""


def config(tags):
    choices = "".join(f'<Choice value="{name}"/>' for name in CLASSES)
    return f'<View>{tags}<Choices name="label" toName="item">{choices}</Choices></View>'


def tasks(case, count, link):
    """Pairs of data and label."""
    return [(case.data(n, link), CLASSES[n % 2]) for n in range(count)]


def save_encoders(folder):
    """Returns the folder of each, by the name that a case's `encoder` has for it."""
    tiny_networks.bert(folder / "text")
    torch.manual_seed(0)
    transformers.ViTModel(transformers.ViTConfig(**tiny_networks.SMALL, image_size=32)).save_pretrained(
        folder / "image"
    )
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    both = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    transformers.WhisperModel(transformers.WhisperConfig(d_model=16, **both)).save_pretrained(folder / "sound")
    transformers.WhisperFeatureExtractor().save_pretrained(folder / "sound")
    return {name: folder / name for name in ("text", "image", "sound")}


def _words(n, count=8):
    subjects = [word for word in samples.SUBJECTS[("food", "weather")[n % 2]] if " " not in word][:4]
    return " ".join(np.random.default_rng(n).choice(subjects, count))


def _colour(n):
    return (*np.random.default_rng(n).integers((200, 0), (256, 120))[:: (1, -1)[n % 2]].tolist(), 40)


def _picture(n, link):
    digit = Image.fromarray(samples.digit_arrays(1, n)[0][0]).resize((48, 48))
    (picture := Image.new("RGB", digit.size, _colour(n))).paste("white", mask=digit)
    return link(samples.encoded(picture), "png")


def _turns(n):
    return [{"author": "Customer", "text": _words(n)}, {"author": "Agent", "text": _words(n + 100, 4)}]


def _wave(n):
    *_, (columns, _) = series.waves(n + 1)
    return series.as_csv(columns).encode()


def _one(tag, medium, encoder, value, more="", inside=""):
    tags = f'<{tag} name="item" value="$item" {more}>{inside}</{tag}>'
    return Case(tags, {"item": medium}, encoder, lambda n, link: {"item": value(n, link)})


CASES = {
    "image": _one("Image", "image", "{image}", _picture),
    "image list": Case(
        '<Image name="item" valueList="$pages"/>',
        {"pages": "images"},
        "{image}",
        lambda n, link: {"pages": [_picture(n + 100 * page, link) for page in range(3)]},
    ),
    "text": _one("Text", "text", "{text}", lambda n, _: _words(n)),
    "text pair": Case(
        '<Text name="item" value="$query"/><Text name="other" value="$passage"/>',
        {"query": "text", "passage": "text"},
        "{text}",
        lambda n, _: {"query": "the report on the derby", "passage": _words(n)},
    ),
    "image with text": Case(
        '<Image name="item" value="$photo"/><Text name="other" value="$caption"/>',
        {"photo": "image", "caption": "text"},
        "{image}+{text}",
        lambda n, link: {"photo": _picture(n, link), "caption": _words(n)},
    ),
    "HyperText": _one("HyperText", "html", "{text}", lambda n, _: f"<h1>report</h1><p><b>{_words(n)}</b></p>"),
    "Paragraphs": _one("Paragraphs", "dialogue", "{text}", lambda n, _: _turns(n)),
    "Table": _one("Table", "record", "", lambda n, _: {"price": 100 * (n % 2) + n, "rooms": n % 5}),
    "TimeSeries": _one(
        "TimeSeries",
        "series",
        "",
        lambda n, link: link(_wave(n), "csv"),
        'valueType="url" sep="," timeColumn="time"',
        '<Channel column="speed"/><Channel column="heat"/>',
    ),
    "Pdf": _one("Pdf", "pdf", "{image},{text}", lambda n, link: link(recordings.pdf(_words(n), _words(n + 2)), "pdf")),
    "Audio": _one(
        "Audio",
        "audio",
        "{sound}",
        lambda n, link: link(recordings.audio(recordings.tone((200, 1500)[n % 2] + 3 * n)), "wav"),
    ),
    "Video": _one(
        "Video",
        "video",
        "{image},{sound}",
        lambda n, link: link(recordings.video(recordings.moving_square(_colour(n)), recordings.tone(300)), "mp4"),
    ),
}
