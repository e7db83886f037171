"""The error that dialact raises for input or settings that it cannot use."""


class InputError(ValueError):
    """Bad input or a bad setting. The message is one line, and names the cause and the fix."""
