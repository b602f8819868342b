"""Tiny networks under the names of the encoders that labelsift chooses among."""

import numpy as np
import torch
import transformers
from PIL import Image

from labelsift.kinds.answers.kind import PRETRAINED as ANSWERER
from labelsift.media.image import encoder as pictures
from labelsift.media.text import choice as texts
from tests.support import tiny_networks as tiny

SMALL_PICTURES, PHOTOS = pictures.DEFAULT_ENCODER, pictures.PHOTO_ENCODER
ENGLISH, MULTILINGUAL = texts.DEFAULT_ENCODER, texts.MULTILINGUAL_ENCODER
LARGE_ENGLISH, LARGE_MULTILINGUAL = texts.LARGE_ENGLISH_ENCODER, texts.LARGE_MULTILINGUAL_ENCODER
WIDEST = texts.WIDEST_ENCODER
GERMAN = ["Der Zug nach Berlin hatte heute {} Minuten Verspätung.", "Wir kochen am Abend eine Suppe für {} Gäste."]


def save_hub(folder):
    """Returns a cache of downloads that holds them all."""
    torch.manual_seed(0)
    sees = tiny.SMALL | {"image_size": 224, "patch_size": 56}
    reads = tiny.SMALL | {"vocab_size": len(tiny.WORDS) + 5, "max_position_embeddings": 64}
    both = transformers.SiglipModel(transformers.SiglipConfig(text_config=reads, vision_config=sees))
    both.save_pretrained(folder / PHOTOS)
    tiny.tokenizer(do_lower_case=False).save_pretrained(folder / PHOTOS)
    transformers.Dinov2Model(transformers.Dinov2Config(**sees)).save_pretrained(folder / SMALL_PICTURES)
    of_words = texts.ENGLISH_WORDS, texts.MULTILINGUAL_WORDS
    of_texts = ENGLISH, MULTILINGUAL, *of_words, LARGE_ENGLISH, LARGE_MULTILINGUAL, WIDEST
    for seed, name in enumerate(of_texts):
        tiny.bert(folder / name, seed=seed)
    tiny.bert(folder / ANSWERER, transformers.BertForQuestionAnswering)
    for name in (PHOTOS, SMALL_PICTURES, ANSWERER, *of_texts):
        tiny.as_download(folder / name, folder / "hub", name, "a" * 40)
    return folder / "hub"


def photos(count, side=100):
    """Pairs of a picture and its class."""
    shades = np.random.default_rng(0).integers((180, 0), (256, 90), (count, 2)).tolist()
    made = [Image.new("RGB", (side, side), (*pair[:: (1, -1)[n % 2]], 40)) for n, pair in enumerate(shades)]
    for n, picture in enumerate(made):
        picture.paste("white", (n % side, 0, n % side + 9, side // 2))
    return [(picture, ("red", "green")[n % 2]) for n, picture in enumerate(made)]


def german(count):
    return [(GERMAN[n % 2].format(n), ("travel", "food")[n % 2]) for n in range(count)]


def swahili(count):
    return [(f"Treni ya kwenda Mombasa imechelewa kwa dakika {n} leo asubuhi.", "travel") for n in range(count)]
