"""What admins can do, for the command line and the server. Modules load on first use, so `--help` is quick."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
