"""Bounding boxes on pictures."""
