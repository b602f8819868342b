"""A number or a rating for each task."""
