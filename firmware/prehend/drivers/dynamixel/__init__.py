"""XL330 servos on a Protocol 2.0 bus, driven without ever waiting for it."""
