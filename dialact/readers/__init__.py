"""Readers for dialogues in the formats that people hold them in.

The names are imported when first used, because the command line builds its flags from `options`,
and its ``--help`` must not wait for pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
