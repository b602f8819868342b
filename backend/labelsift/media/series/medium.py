"""Time series."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from labelsift.core import InputError, Reads
from labelsift.media.base import Medium
from labelsift.media.corpus import Handling
from labelsift.media.series.decoding import Signals, decode_series
from labelsift.media.series.encoder import SignalEncoder

WIDTH, HEIGHT = 320, 160
COLOURS = ("#1f77b4", "#d95f02", "#1b9e77", "#7570b3", "#e7298a", "#666666")


class Series(Medium):
    name, tag, pictured = "series", "timeseries", True
    handling = Handling(frozenset({"embeddings"}), chunk=16)  # no check runs: a flat line is often what people look for

    def decode(self, raw: bytes | str) -> Signals:
        return decode_series(raw)

    def nothing(self) -> Signals:
        return Signals({"value": np.zeros(2)}, b"")

    def key(self, content: Signals, reads: Reads = "whole") -> str:
        return super().key(content.digest)

    def encoder(self, name: str | None, *_: Any, **__: Any) -> SignalEncoder:
        if name not in (None, SignalEncoder.name):
            raise InputError(f"The encoder {name} does not read time series. Leave out `encoder`.")
        return SignalEncoder()

    def preview(self, content: Signals) -> Image.Image:
        """The first few channels, one under the other. Each pixel spans its stretch's extremes, so a spike shows."""
        plot, shown = Image.new("RGB", (WIDTH, HEIGHT), "white"), list(content.channels.values())[: len(COLOURS)]
        for row, (channel, colour) in enumerate(zip(shown, COLOURS, strict=False)):
            values = channel[np.isfinite(channel)].clip(-1e100, 1e100)
            heights = (values.max() - values) / np.ptp(values) if np.ptp(values) else np.full(len(values), 0.5)
            stretches = np.array_split((row + 0.1 + 0.8 * heights) * HEIGHT / len(shown), min(len(values), WIDTH))
            across = np.linspace(0, WIDTH - 1, len(stretches))
            points = [(x, y) for x, own in zip(across, stretches, strict=True) for y in (own.min(), own.max())]
            ImageDraw.Draw(plot).line(points, colour)
        return plot
