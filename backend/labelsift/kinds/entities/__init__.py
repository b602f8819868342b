"""Named entities: spans of a text, each with a class."""
