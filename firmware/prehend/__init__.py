"""Prehend's firmware: everything that runs on the Pi."""

__version__ = "0.1.0"
