"""Drivers for the real chips. Each imports its Pi-only library when it is opened."""
