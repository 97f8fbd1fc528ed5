"""The table of named signals, which is how anything outside the core reads it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from prehend.record import Bytes

SLOT_BYTES = 8
LIVE_BYTES = 8192
"""Room for what changes on every tick: the frame, the command and the stages' states."""


class Signal(NamedTuple):
    name: str
    unit: str
    slot: int
    is_integer: bool


class SignalTable:
    def __init__(self, signals: Iterable[Signal]) -> None:
        self.signals = tuple(signals)
        self._row = np.dtype(
            {
                "names": [signal.name for signal in self.signals],
                "formats": ["i8" if signal.is_integer else "f8" for signal in self.signals],
                "offsets": [signal.slot * SLOT_BYTES for signal in self.signals],
                "itemsize": LIVE_BYTES,
            }
        )

    def view(self, live: Bytes) -> NDArray[np.void]:
        """Copies of live memory as rows with a column a signal. Nothing is copied."""
        return live.reshape(-1).view(self._row)
