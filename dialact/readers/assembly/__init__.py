"""From the tables of any format to one corpus: roles, dialogues, order and copies."""
