"""Saved fits: the container, the records in it, and the folder around it."""
