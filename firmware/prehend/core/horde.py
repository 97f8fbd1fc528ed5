"""A Horde: general value functions that share binary features and learn by TD(λ)."""

import math

import numpy as np

from prehend.core.memory import Memory
from prehend.jit import kernel
from prehend.record import Floats, Ints, Record

TRACE_FLOOR = 1e-5
"""Traces below this are dropped, so a step's cost follows recent features and not all of them."""


class TdSettings(Record):
    step_size: float
    trace_decay: float


@kernel
def _td_step(
    settings: TdSettings,
    weights: Floats,
    traces: Floats,
    traced: Ints,
    previous: Ints,
    errors: Floats,
    predictions: Floats,
    features: Ints,
    cumulants: Floats,
    discount: float,
) -> None:
    size, gvfs = weights.shape
    if len(features) != len(previous) or len(cumulants) != gvfs or not 0 <= discount <= 1:
        raise ValueError("give every active feature, a cumulant a GVF, and a discount from 0 to 1")
    for feature in features:
        if not 0 <= feature < size:
            raise ValueError("a feature index is out of range")
    for cumulant in cumulants:
        if not math.isfinite(cumulant):
            raise ValueError("a cumulant is not finite")

    for gvf in range(gvfs):
        error = cumulants[gvf]
        for n in range(len(features)):
            error += discount * weights[features[n], gvf] - weights[previous[n], gvf]
        errors[gvf] = settings.step_size * error

    decay, kept = discount * settings.trace_decay, 0
    for n in range(traced[size]):
        # Unsigned indices spare Numba's check for negative ones, in the loop that takes the time.
        row = np.uint64(traced[n])
        trace = traces[row]
        for column in range(np.uint64(gvfs)):
            weights[row, column] += trace * errors[column]
        trace *= decay
        alive = trace >= TRACE_FLOOR
        traces[row] = trace if alive else 0.0
        traced[np.uint64(kept)] = row
        kept += alive

    predictions[:] = 0.0
    for n, feature in enumerate(features):
        if traces[feature] == 0:
            traced[kept] = feature
            kept += 1
        traces[feature], previous[n] = 1.0, feature
        for gvf in range(gvfs):
            predictions[gvf] += weights[feature, gvf]
    traced[size] = kept


class Horde:
    """TD(λ) with replacing traces. The GVFs share their discount, and so one set of traces."""

    def __init__(
        self,
        *,
        gvfs: int,
        features: int,
        active: int,
        step_size: float,
        trace_decay: float,
        memory: Memory | None = None,
    ) -> None:
        """`step_size` is shared among the `active` features of a step."""
        memory = memory or Memory()
        self._settings = memory.settings(
            TdSettings, step_size=step_size / active, trace_decay=trace_decay
        )
        self.weights: Floats = memory.array((features, gvfs), np.float64)
        self.predictions: Floats = memory.array(gvfs, np.float64)
        self._errors = memory.array(gvfs, np.float64)
        self._traces = memory.array(features, np.float64)
        # The features with a trace, and in the last place how many they are.
        self._traced = memory.array(features + 1, np.int64)
        self._previous = memory.array(active, np.int64)

    def step(self, features: Ints, cumulants: Floats, discount: float) -> Floats:
        """Learn from arriving at `features` (distinct indices), and predict the returns from there.

        A discount of 0 ends the questions, and they start afresh from these features.
        """
        _td_step(
            self._settings,
            self.weights,
            self._traces,
            self._traced,
            self._previous,
            self._errors,
            self.predictions,
            features,
            cumulants,
            discount,
        )
        return self.predictions
