"""Find the dialogue acts in unlabelled conversations, and how many there are.

Start with `read`, `fit` and `load`. Each name is imported when it is first used, so that importing
dialact costs nothing.
"""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed once, in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
