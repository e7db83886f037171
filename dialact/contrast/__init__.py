"""How groups of dialogues differ in the acts that they use."""

from dialact.contrast.audit import draw_audit
from dialact.contrast.result import Contrast, contrast

__all__ = ["Contrast", "contrast", "draw_audit"]
