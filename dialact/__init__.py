"""Find the dialogue acts in unlabelled conversations, and how many there are.

Start with `read`, `fit` and `load`. Each name is imported when it is first used, so that importing
dialact costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialact import datasets, plots
    from dialact.comparing import compare
    from dialact.corpus import Corpus
    from dialact.features import Features
    from dialact.fitting import fit, load, resume
    from dialact.models.errors import InputError
    from dialact.pipeline.prediction import Prediction
    from dialact.readers import read
    from dialact.reproduction import reproduce
    from dialact.result import Fit
    from dialact.scoring import evaluate

__version__ = "0.1.0"

__all__ = [
    "Corpus",
    "Features",
    "Fit",
    "InputError",
    "Prediction",
    "compare",
    "datasets",
    "evaluate",
    "fit",
    "load",
    "plots",
    "read",
    "reproduce",
    "resume",
]

_HOMES = {
    "Corpus": "corpus",
    "Features": "features",
    "Fit": "result",
    "InputError": "models.errors",
    "Prediction": "prediction",
    "compare": "comparing",
    "evaluate": "scoring",
    "fit": "fitting",
    "load": "fitting",
    "read": "readers",
    "reproduce": "reproduction",
    "resume": "fitting",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(f"dialact.{_HOMES[name]}"), name)
        if name in __all__:
            return import_module(f"dialact.{name}")
        raise AttributeError(f"module 'dialact' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
