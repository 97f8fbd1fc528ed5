"""What the limb is doing. In every mode but two it holds still, with torque on."""

from enum import IntEnum


class Mode(IntEnum):
    SELF_TEST = 0
    DISARMED = 1
    ARMED = 2
    FAULTED = 3
    """Armed, but held by a fault. Control returns when it has cleared and the muscles rest."""
    STOPPED = 4
    RELEASING = 5
