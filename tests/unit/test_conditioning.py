"""The EMG filters, against SciPy's designs and the mathematics of a sine."""

import numpy as np
import pytest
from scipy import signal

from prehend.board import load_board
from prehend.core.controller import Controller
from prehend.core.filters import emg_filters

UV_PER_COUNT = 3.3e6 / 200 / 4096


def envelope_of(counts, *overrides):
    core = Controller(load_board("handi", overrides))
    envelope = []
    for samples in np.round(counts).reshape(-1, 5):
        core.frame.sample_count, core.frame.samples[:5, 0] = 5, samples
        core.step(core.frame)
        envelope.append(core.signals["emg.close"])
    return np.array(envelope)


def sine(hz, uv=500, offset=2048):
    return offset + uv / UV_PER_COUNT * np.sin(2 * np.pi * hz * np.arange(2000) / 1000)


def test_the_band_edges_are_butterworth():
    high_pass, low_pass, *_ = emg_filters(load_board("handi").emg)
    for ours, hz, kind in ((high_pass, 20, "high"), (low_pass, 450, "low")):
        b, a = signal.butter(2, hz, kind, fs=1000)
        assert ours == pytest.approx([*b, *a[1:]])


def test_a_sine_in_the_band_gives_its_mean_rectified_value_whatever_the_offset():
    assert envelope_of(sine(227, offset=1500))[-50:] == pytest.approx(500 * 2 / np.pi, rel=0.03)


@pytest.mark.parametrize(("mains_hz", "other_hz"), [(50, 60), (60, 50)])
def test_mains_and_its_harmonics_are_notched(mains_hz, other_hz):
    mains = f"emg.mains_hz={mains_hz}"
    for harmonic in (1, 2, 3):
        assert envelope_of(sine(harmonic * mains_hz), mains)[-1] < 5
    assert envelope_of(sine(other_hz), mains)[-1] > 200


def test_movement_artefact_below_the_band_is_removed():
    assert envelope_of(sine(2))[-100:].max() < 6


def test_an_electrode_offset_at_start_up_is_no_contraction():
    assert envelope_of(sine(227, uv=10, offset=3000)).max() < 10


def test_a_sensors_own_envelope_is_not_high_passed():
    level = envelope_of(np.full(1000, 100), "emg.signal=envelope")[-1]
    assert level == pytest.approx(100 * UV_PER_COUNT)
