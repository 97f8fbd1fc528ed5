"""Byte-level emulators of the chips. They share no code with the drivers that they test."""
