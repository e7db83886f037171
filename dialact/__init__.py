"""Find the dialogue acts in unlabelled conversations, and how many there are."""
