"""Any number of classes for each task."""
