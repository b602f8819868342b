"""The service layer, each module imported when a command first uses it, so that `--help` is quick."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from labelsift.service import doctor, export, noise, preflight, projects, second_look, status, versions

__all__ = ["doctor", "export", "noise", "preflight", "projects", "second_look", "status", "versions"]
__getattr__, *_ = lazy_loader.attach("labelsift.service", __all__)
