"""Noise checks: pure functions that flag tasks not worth a label."""
