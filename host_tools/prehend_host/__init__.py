"""Prehend's host tools: the `prehend` command and the Python API under it."""
