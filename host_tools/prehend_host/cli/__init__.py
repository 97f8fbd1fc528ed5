"""The `prehend` command: a thin layer over the Python API."""
