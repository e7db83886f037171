"""Whether independent chains agree, and the verdict that follows."""
