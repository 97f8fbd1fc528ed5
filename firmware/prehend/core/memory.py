"""All that the core remembers, sized at load, behind one snapshot and restore."""

import ctypes
import hashlib
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from prehend.core.frame import Command, Frame
from prehend.core.signals import LIVE_BYTES, SLOT_BYTES, Signal
from prehend.record import Bytes, Record

AnyRecord = TypeVar("AnyRecord", bound=Record)


class Memory:
    """Live memory is small and copied to the recorder on every tick: the frame, the command, then
    the states. Settings never change, and arrays are too large to copy so often."""

    def __init__(self) -> None:
        self.live: Bytes = np.zeros(LIVE_BYTES, np.uint8)
        self.signals: list[Signal] = []
        self._live_used = 0
        self._settings: list[Bytes] = []
        self._arrays: list[Bytes] = []
        self._layout = hashlib.sha256()
        self.frame = self.state(Frame)
        self.command = self.state(Command)

    def state(self, kind: type[AnyRecord], **values: Any) -> AnyRecord:
        record = kind.at(self.live[self._live_used :], **values)
        self._live_used += kind.dtype.itemsize
        self._layout.update(str(kind.dtype.descr).encode())
        return record

    def settings(self, kind: type[AnyRecord], **values: Any) -> AnyRecord:
        self._settings.append(np.zeros(kind.dtype.itemsize, np.uint8))
        self._layout.update(str(kind.dtype.descr).encode())
        return kind.at(self._settings[-1], **values)

    def array(self, shape: int | tuple[int, ...], dtype: type) -> NDArray[Any]:
        array: NDArray[Any] = np.full(shape, 0, dtype)  # Unlike zeros, this maps the pages now.
        self._arrays.append(array.reshape(-1).view(np.uint8))
        self._layout.update(str((array.shape, array.dtype)).encode())
        return array

    def publish(self, names: str | Iterable[str], unit: str, state: Record, field: str) -> None:
        """Name a field of a state as a signal, or the items of an array field as several."""
        kind, offset = dict(state.dtype.fields or ())[field][:2]
        start = ctypes.addressof(ctypes.c_char.from_buffer(state.data)) - self.live.ctypes.data
        first_slot = (start + offset) // SLOT_BYTES
        for slot, name in enumerate([names] if isinstance(names, str) else names, first_slot):
            self.signals.append(Signal(name, unit, slot, kind.base.kind == "i"))

    @property
    def layout(self) -> str:
        """Equal for two cores exactly when one can restore the other's snapshots."""
        return self._layout.hexdigest()[:16]

    def snapshot(self) -> bytes:
        return b"".join(part.data for part in (self.live, *self._arrays, *self._settings))

    def remembers(self, snapshot: bytes) -> bool:
        """Whether the states and arrays are a snapshot's, whatever its frame and settings."""
        remembered = b"".join(part.data for part in (self.live, *self._arrays))
        start = Frame.dtype.itemsize
        return remembered[start:] == snapshot[start : len(remembered)]

    def restore(self, snapshot: bytes, *, keep_settings: bool = False) -> None:
        remembered = [self.live, *self._arrays]
        if len(snapshot) != sum(map(len, remembered + self._settings)):
            raise ValueError("the snapshot was taken from a core of another shape")
        offset = 0
        for part in remembered if keep_settings else remembered + self._settings:
            part[:] = np.frombuffer(snapshot, np.uint8, len(part), offset)
            offset += len(part)
