"""Figures of a fit. Each call returns a Matplotlib figure, and imports Matplotlib only then."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
