"""Six raw inputs of each medium."""

import json

from labelsift_connectors.fields import record
from tests.support import kinds, recordings, samples, series

PNGS = [png for png, _ in samples.digits(12)]
TEXTS = [text for text, _ in samples.sentences(6)]
RAW = {
    "image": PNGS[:6],
    "text": TEXTS,
    "record": [record(row) for row in kinds.trips(6)],
    "images": [[PNGS[0], png] for png in PNGS[6:]],
    "html": [f"<h1>Report</h1><p>{text}</p>" for text in TEXTS],
    "dialogue": [json.dumps([["Agent", "Hello"], ["Customer", text]]) for text in TEXTS],
    "series": [series.as_csv(columns) for columns, _ in series.waves(6)],
    "audio": [recordings.audio(recordings.tone(200 * n)) for n in range(1, 7)],
    "video": [
        recordings.video(recordings.moving_square(40 * n), recordings.tone(300) if n % 2 else None) for n in range(6)
    ],
    "pdf": [recordings.pdf("Report", text) for text in TEXTS],
    "arrays": [bytes([n]) for n in range(6)],
}
TINY = {"audio": "{sound}", "video": "{image},{sound}", "pdf": "{image},{text}"}
"""Their default encoders are large downloads."""
