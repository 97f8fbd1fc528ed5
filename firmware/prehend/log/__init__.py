"""Session logs: MCAP files that hold all that the core was told, and so replay exactly."""
