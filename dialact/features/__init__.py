"""From a corpus's text to the arrays that the models see."""

from dialact.features.encoder import Encoder, learn_encoder, learn_encoders
from dialact.features.settings import Features

__all__ = ["Encoder", "Features", "learn_encoder", "learn_encoders"]
