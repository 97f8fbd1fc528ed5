"""The board and task files that ship with Prehend."""
