"""One class for each task."""
