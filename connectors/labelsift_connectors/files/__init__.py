"""Tasks and labels in files."""
