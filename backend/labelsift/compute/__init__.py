"""Numerical kernels. Those in `__init__.pyi` need torch, so they load on first use, and never in the server."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
