"""Small labelled data that needs no download."""

import base64
import io
import itertools
import random

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits

from labelsift.kinds import KINDS
from labelsift.selectors import registry

SUBJECTS = {
    "food": ["soup", "risotto", "sourdough", "curry", "salad", "pancakes", "dumplings", "cheesecake"],
    "sport": [
        "marathon",
        "tennis final",
        "football match",
        "boxing bout",
        "relay race",
        "golf round",
        "derby",
        "regatta",
    ],
    "weather": ["storm", "heat wave", "fog", "snowfall", "drizzle", "frost", "hail", "gale"],
}
OPENINGS = [
    "I keep thinking about the",
    "Nobody expected the",
    "Let me tell you about the",
    "She wrote a report on the",
    "We were surprised by the",
]
ENDINGS = [
    "last Sunday.",
    "in our village.",
    "during the holidays.",
    "that the neighbours mentioned.",
    "before the train left.",
]


def sentences(count):
    """(text, label) pairs, all different."""
    found = [
        (f"{opening} {subject} {ending}", label)
        for label, subjects in SUBJECTS.items()
        for opening, subject, ending in itertools.product(OPENINGS, subjects, ENDINGS)
    ]
    random.Random(0).shuffle(found)
    return found[:count]


def digit_arrays(count, start=0):
    digits = load_digits()
    return (digits.images[start : start + count] * 255 / 16).astype(np.uint8), digits.target[start : start + count]


def digits(count):
    """(PNG bytes, label) pairs."""
    return [(encoded(Image.fromarray(image)), str(label)) for image, label in zip(*digit_arrays(count), strict=True)]


def encoded(picture, format="PNG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def data_uri(png):
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def config(modality, classes, **choices):
    tag = '<Image name="item" value="$item"/>' if modality == "image" else '<Text name="item" value="$item"/>'
    options = "".join(f'<Choice value="{name}"/>' for name in classes)
    attributes = "".join(f' {key}="{value}"' for key, value in choices.items())
    return f'<View>{tag}<Choices name="label" toName="item"{attributes}>{options}</Choices></View>'


def with_title(config):
    return config.replace("<View>", '<View><Text name="title" value="$title"/>')


def selectors_for(kind):
    return [name for name, selector in registry().items() if KINDS[kind].suits(selector.needs)]


def digit_uris(count):
    return [(data_uri(png), label) for png, label in digits(count)]
