"""The firmware process: a tick, a sampler and services, joined by rings in shared memory."""
