"""labelsift: the most useful Label Studio tasks first, and an honest measure of the gain.

`__init__.pyi` lists the public Python interface, and docs/python.md describes it. Each name is imported on first use,
so that the command line starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
