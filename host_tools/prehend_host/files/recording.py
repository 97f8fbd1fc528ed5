"""EMG recordings in NumPy's .npz, read as they are."""

import itertools
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prehend.errors import InputError

MAX_UNPACKED_BYTES = 2 << 30
MAX_CHANNELS = 256
MAX_HOURS = 12
RATE_RANGE_HZ = (100, 50_000)
_KEYS = ("emg", "rate_hz", "label", "classes", "trial")


@dataclass(frozen=True)
class Recording:
    path: Path
    emg: NDArray[Any]
    """Samples × channels, in the file's own units."""
    rate_hz: float
    trial: NDArray[Any]
    label: NDArray[Any] | None
    classes: tuple[str, ...]

    @property
    def seconds(self) -> float:
        return len(self.emg) / self.rate_hz


def runs(*columns: NDArray[Any]) -> Iterator[slice]:
    """The stretches over which none of the columns changes."""
    changes = np.flatnonzero(np.any([column[1:] != column[:-1] for column in columns], axis=0)) + 1
    return itertools.starmap(slice, itertools.pairwise([0, *changes.tolist(), len(columns[0])]))


def read_recording(path: str | Path) -> Recording:
    path = Path(path)
    arrays = _arrays(path)

    def require(holds: object, problem: str) -> None:
        if not holds:
            raise InputError(f"{path}: {problem}")

    require("emg" in arrays, "no `emg` array of samples × channels")
    require("rate_hz" in arrays, "no `rate_hz`; add it, since a rate is never guessed")
    emg, rate = arrays["emg"], arrays["rate_hz"]
    require(
        emg.ndim == 2
        and emg.dtype.kind in "iuf"
        and 0 < emg.shape[1] <= min(MAX_CHANNELS, len(emg)),
        f"`emg` is {emg.dtype} of shape {emg.shape}; give numbers as samples × channels, "
        f"with at most {MAX_CHANNELS} channels",
    )
    low, high = RATE_RANGE_HZ
    require(
        rate.size == 1 and rate.dtype.kind in "iuf" and low <= rate.item() <= high,
        f"`rate_hz` must be one number from {low} to {high}",
    )
    require(len(emg) <= MAX_HOURS * 3600 * rate.item(), f"longer than {MAX_HOURS} hours; split it")
    if not np.isfinite(emg).all():
        sample, channel = np.argwhere(~np.isfinite(emg))[0]
        require(False, f"`emg` is not finite at sample {sample}, channel {channel}; cut that out")
    for key in sorted({"label", "trial"} & arrays.keys()):
        column = arrays[key] = arrays[key].squeeze()
        whole = column.dtype.kind in "iu" or (column.dtype.kind == "f" and not np.any(column % 1))
        require(column.shape == (len(emg),) and whole, f"`{key}` needs a whole number a sample")
    classes = tuple(np.ravel(arrays.get("classes", [])).astype(str).tolist())
    label = arrays.get("label")
    if label is not None and classes:
        require(0 <= label.min() <= label.max() < len(classes), "a `label` is not in `classes`")
    trial = arrays.get("trial", np.zeros(len(emg), np.int8))
    return Recording(path, emg, float(rate.item()), trial, label, classes)


def _arrays(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path}: over {MAX_UNPACKED_BYTES >> 30} GiB unpacked; split it")
        with np.load(path, allow_pickle=False) as arrays:
            return {key.lower(): np.asarray(arrays[key]) for key in arrays if key.lower() in _KEYS}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{path}: not a readable .npz recording ({error})") from None
