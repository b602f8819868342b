"""The files in a release's folder, and how they are packed."""

import gzip
import json
import tarfile
from pathlib import Path

RELEASES = Path(__file__).resolve().parent
FIRST = "0.1.0"
NETWORKS = "networks.tar.xz"  # tiny encoders, and models of the kinds that users bring
STATE = "state.tar.xz"  # a state folder, and an export of each project in it
PROJECTS = "projects.json.gz"  # those projects' tasks, and what the commands said of them
RESULTS = "results.json.gz"  # calls of `rank` and `simulate`, with their data and what they returned
ARITHMETIC = "arithmetic.txt"  # tells whether a machine rounds as the one that recorded did
PLACEHOLDER = "<networks>"  # stands for the folder that the networks are unpacked in


def releases_with(file):
    return sorted(found.parent for found in RELEASES.glob(f"[0-9]*/{file}"))


def pack(folder, archive):
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = tarfile.TarInfo(file.relative_to(folder).as_posix())
            entry.size = file.stat().st_size
            with file.open("rb") as content:
                packed.addfile(entry, content)


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        for entry in packed:
            (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / entry.name).write_bytes(packed.extractfile(entry).read())
    return folder


def write_json(file, value, networks):
    text = json.dumps(value).replace(str(networks), PLACEHOLDER)
    file.write_bytes(gzip.compress(text.encode(), mtime=0))


def read_json(file, networks=PLACEHOLDER):
    return json.loads(gzip.decompress(file.read_bytes()).decode().replace(PLACEHOLDER, str(networks)))
