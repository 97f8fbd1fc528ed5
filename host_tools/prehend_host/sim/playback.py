"""Converts a recording to what a board's sensors would put out, at the board's rate."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from prehend.board import Board
from prehend.errors import InputError
from prehend.record import Floats, Ints
from prehend_host.files.recording import Recording, runs
from prehend_host.sim.front_end import EnvelopeSensor

_GLITCH_FACTOR = 8
_GLITCH_WINDOW = 17


def to_microvolts(recording: Recording, board: Board, columns: Sequence[int]) -> Floats:
    """Samples × columns, with the trials end to end. The scale is the board's, never the file's."""
    channels = recording.emg.shape[1]
    if max(columns) >= channels:
        raise InputError(
            f"{recording.path}: the board plays column {max(columns)}, but the recording has only "
            f"0 to {channels - 1}; set the site's recording_column, or calibrate on this recording"
        )
    uv = recording.emg[:, list(columns)].astype(np.float64) * board.emg.recording_uv_per_unit
    wants_envelope = board.emg.signal == "envelope"
    is_envelope = wants_envelope and recording.emg.min() >= 0
    if not is_envelope:
        for trial in runs(recording.trial):
            uv[trial] -= np.median(uv[trial], axis=0)  # An amplifier passes no offset.
    uv = _resample(uv, Fraction(board.emg.rate_hz / recording.rate_hz).limit_denominator(2000))
    if wants_envelope and not is_envelope:
        EnvelopeSensor(board, len(columns)).apply(uv)
    return uv


def _resample(uv: Floats, ratio: Fraction) -> Floats:
    if ratio == 1:
        return uv
    from scipy.signal import resample_poly

    # Interpolation would smear one wild sample into a burst that no ADC makes, so it stays one.
    sample, column = _glitches(uv)
    wild = uv[sample, column]
    uv[sample, column] = uv[sample - 1, column]
    resampled: Floats = resample_poly(uv, ratio.numerator, ratio.denominator, padtype="edge")
    resampled[sample * ratio.numerator // ratio.denominator, column] = wild
    return np.ascontiguousarray(resampled)


def _glitches(uv: Floats) -> tuple[Ints, ...]:
    """The samples that dwarf the mean size of their neighbours."""
    from scipy.ndimage import uniform_filter1d

    size = np.abs(uv)
    neighbours = uniform_filter1d(size, _GLITCH_WINDOW, axis=0) * _GLITCH_WINDOW - size
    return np.nonzero(size > _GLITCH_FACTOR * neighbours / (_GLITCH_WINDOW - 1) + 1e-6)
