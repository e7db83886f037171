import pytest

from dialact.inference.collapsed import gibbs
from dialact.inference.xla import sequential_jit


@pytest.fixture
def plant(monkeypatch):
    """Replace a part of the collapsed step, and have the step traced afresh."""

    def replace(*where_and_what, source=gibbs.take_steps.__wrapped__.__wrapped__):
        monkeypatch.setattr(*where_and_what)
        monkeypatch.setattr(gibbs, "take_steps", sequential_jit(source, ("form", "exact"), True))

    return replace
