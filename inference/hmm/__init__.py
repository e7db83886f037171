"""Forward-backward under fixed parameters, for one dialogue or a corpus on many devices."""
