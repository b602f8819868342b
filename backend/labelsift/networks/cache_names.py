"""Find the cache that holds an extractor's arrays."""

from pathlib import Path

from labelsift.core import digest
from labelsift.networks.encoders import Extractor
from labelsift.store.arrays import ArrayCache
from labelsift.store.doubted_arrays import DoubtedCache
from labelsift_connectors.whole_files import write_whole


def stamp_of(extractor: Extractor) -> str:
    """Its identity, but with the paths, sizes and times of its files in place of their content."""
    return getattr(extractor, "stamp", extractor.identity)


def arrays_of(cache: Path, extractor: Extractor) -> ArrayCache:
    """Caches are named by stamp. The first stamp of each identity is noted, so that a moved model finds its own."""
    opened = DoubtedCache if getattr(extractor, "once_cut", False) else ArrayCache
    own = opened(cache, stamp := stamp_of(extractor))
    if stamp == extractor.identity:
        return own
    if not (first := cache / "stamps" / digest(extractor.identity)).is_file():
        write_whole(first, stamp.encode())
    return own if own.path.exists() else opened(cache, first.read_bytes().decode(errors="replace"))
