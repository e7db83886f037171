"""Imports of optional dependencies, with a message that says how to install them."""

from importlib import import_module
from types import ModuleType

from dialact.models.errors import InputError


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of dialact's extras.

    Raises
    ------
    InputError
        If the module, or something that it needs, is not installed.
    """
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the module {error.name or module}, which is not installed. It comes with "
            f"dialact's '{extra}' extra: in dialact's source folder, run pip install '.[{extra}]'"
        ) from error
