"""Numerical kernels that run on the worker's device."""
