"""One connected project: its mirror of Label Studio, its model versions, and its published window."""
