"""How well a fitted model predicts and reproduces dialogues."""
