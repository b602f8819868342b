"""The limits that a container, a systemd unit or a batch job sets on this process."""

from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

ROOT = Path("/sys/fs/cgroup")
MEMBERSHIPS = Path("/proc/self/cgroup")


def numbers_in(root: Path, controller: str, *names: str) -> list[list[int]]:
    """What those files hold together, for each group around this process that has them and sets a limit."""
    found = []
    for folder in _groups(root, controller, MEMBERSHIPS):
        with suppress(OSError, ValueError):
            found.append([int(word) for name in names for word in (folder / name).read_text().split()])
    return found


@cache
def _groups(root: Path, controller: str, memberships: Path) -> set[Path]:
    """Version 1 has a tree for each controller. Version 2 has one for all, whose line names none."""
    found = {root, root / controller}
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in memberships.read_text().splitlines()):
            if not controllers or controller in controllers.split(","):
                tree, own = root / controller if controllers else root, PurePosixPath(path.lstrip("/"))
                found |= {tree / group for group in (own, *own.parents)}
    return found
