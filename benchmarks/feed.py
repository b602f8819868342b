"""The feed with an instant network: from files into the cache, against bare decoding and the bare tokeniser.

All else is the product's: reading, decoding, hashing, batching and storing. Photos are resized and normalised on the
network's device, so they are timed twice: with that work instant too, as beside a GPU, and with it done by the cores.
"""

import hashlib
import io
import resource
import sys
import tempfile
import zipfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image, ImageChops

from benchmarks.common import data_file, load, print_table, spread, take, timed
from labelsift import Data
from labelsift.compute.threads import cores, in_threads
from labelsift.core.garbage import collect_seldom
from labelsift.media import Feed
from labelsift.media.image.network import ImageNetwork
from labelsift.networks import for_screen
from labelsift.networks.encoder_network import Network
from labelsift.pipeline.readable import profiled, readable
from labelsift_connectors.files import read_data

ROUNDS, PHOTOS, TEXTS, WIDTH = 3, 3000, 30_000, 384


def instant(network: Network, batch: Sequence[Any]) -> dict[str, torch.Tensor]:
    network.inputs(batch)
    return dict.fromkeys(("layer/0", "layer/1", "embeddings"), torch.ones(len(batch), WIDTH, device=network.device))


def into_the_cache(data: Data, encoder_name: str | None = None, *, screen: bool = False) -> None:
    """As the command `rank` does it. The screen needs the checks' features, and may need a second encoder."""
    collect_seldom()
    medium = profiled(data, "whole")
    encoder = medium.encoder(encoder_name, None, "auto")
    extractors = [encoder, medium.handling.check_features, for_screen(encoder)] if screen else [encoder]
    with tempfile.TemporaryDirectory() as cache:
        corpus = partial(medium.corpus, encoder=encoder, cache=Path(cache))
        with closing(Feed(medium, "whole", [(None, one) for one in extractors], corpus, len(data))) as feed:
            part = readable(data, "whole", feed=feed if medium.handling.large else None)
        for extractor in extractors:
            corpus(part.keys, part.load).prepare(extractor, np.arange(len(part)))
        assert len(set(part.keys)) > 0.95 * len(data)


def photos(folder: Path, count: int) -> list[Path]:
    """The flowers, over and over. Each round of them is moved by a pixel, so that none is a copy."""
    with zipfile.ZipFile(data_file("flowers/flowers.zip")) as archive:
        originals = [archive.read(one) for one in archive.namelist() if one.endswith(".jpg")]
    files = [folder / f"{number:05}.jpg" for number in range(count)]

    def write(number: int) -> None:
        turn, own = divmod(number, len(originals))
        ImageChops.offset(Image.open(io.BytesIO(originals[own])), turn, 0).save(files[number], quality=85)

    in_threads(write, range(count))
    return files


def texts(count: int) -> list[str]:
    originals = load("banking77/train.jsonl.gz").texts
    return [f"{originals[number % len(originals)]} {number // len(originals)}" for number in range(count)]


def decoded(files: list[Path], then: Callable[[Image.Image], object]) -> None:
    def decode(file: Path) -> None:
        then(Image.open(io.BytesIO(file.read_bytes())).convert("RGB"))

    in_threads(decode, files, at_least=cores())


def in_chunks(tokenise: Callable[[list[str]], object], all_texts: list[str]) -> None:
    for start in range(0, len(all_texts), 8192):
        tokenise(all_texts[start : start + 8192])


def rates(title: str, data: Data, peers: dict[str, Callable[[], None]]) -> Generator[list[str], None, float]:
    """The peers work on the same tasks. Returns our median time."""
    into_the_cache(data)  # this loads the network
    times = np.array(
        [[timed(work)[1] for work in (partial(into_the_cache, data), *peers.values())] for _ in range(ROUNDS)]
    )
    yield [f"{len(data):,} {title} a second", spread(len(data) / times[:, 0], ",.0f")]
    for name, own in zip(peers, times.T[1:], strict=True):
        yield [f"Share of {name}, at {len(data) / np.median(own):,.0f} a second", spread(own / times[:, 0], ".0%")]
    return float(np.median(times[:, 0]))


def growth(large: Data, tenth: float) -> Iterator[list[str]]:
    """`tenth` is the time for a tenth as many."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    longer = np.array([timed(partial(into_the_cache, large))[1] for _ in range(ROUNDS)])
    yield ["Ten times as many take", spread(longer / tenth, ".1f") + " times as long"]
    after = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    yield ["Peak memory, before and with those", f"{before / 2**10:,.0f} MB, {after / 2**10:,.0f} MB"]


def photo_rows() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        files = photos(Path(folder), 10 * PHOTOS)
        some = take(every := read_data(Path(folder)), range(PHOTOS))
        peers = {
            "Pillow's decoding": lambda image: None,
            "its decoding and a hash of the pixels": lambda image: hashlib.sha256(image.tobytes()),
            "its decoding and resizing": lambda image: np.asarray(image.resize((224, 224), Image.Resampling.BICUBIC)),
        }
        bare = {name: partial(decoded, files[:PHOTOS], then) for name, then in peers.items()}
        with patch.object(ImageNetwork, "inputs", lambda _, batch: {}):
            seconds = yield from rates("photos", some, bare)
            yield from growth(every, seconds)
        yield from rates("photos, resized and normalised by the cores,", some, bare)


def text_rows() -> Iterator[list[str]]:
    some = texts(TEXTS)
    tokenizer = profiled(Data(texts=some), "whole").encoder(None, None, "auto").network.tokenizer
    peers = {"the model's tokeniser": tokenizer, "its Rust core": tokenizer.backend_tokenizer.encode_batch}
    bare = {name: partial(in_chunks, tokenise, some) for name, tokenise in peers.items()}
    seconds = yield from rates("texts", Data(texts=some), bare)
    yield from growth(Data(texts=texts(10 * TEXTS)), seconds)


if __name__ == "__main__":
    Network._outputs = instant
    torch.set_num_threads(1)  # there is no network to share out, and idle threads would spin
    print_table(
        ["With an instant network", "Median (range)"], {"photos": photo_rows, "texts": text_rows}[sys.argv[1]]()
    )
