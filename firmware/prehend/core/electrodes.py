"""Watches the raw samples for a silent ADC and for electrodes that cannot be trusted."""

import numpy as np

from prehend.board import Board
from prehend.board.converter import Converter
from prehend.capacity import MAX_SITES
from prehend.core.faults import Fault, Symptoms
from prehend.core.frame import SILENT_AFTER_S, Frame
from prehend.core.memory import Memory
from prehend.jit import kernel
from prehend.record import Floats, IntPerSite, PerSite, Record

_HISTORY = 512
_RAIL_S = 0.04
_RAILED_SHARE = 0.6
_FLAT_S = 0.07
_RESTING_ENVELOPE_FLAT_S = 2.0
_HUM_S = 0.07
_HUM_RESIDUAL = 0.04
_DOUBT_S = 0.006
_DOUBT_RESIDUAL = 0.002
_LEAD_OFF_S = 0.015


class ElectrodeSettings(Record):
    sites: int
    raw: bool
    senses_lead_off: bool
    low_count: int
    high_count: int
    silent_ticks: int
    silent_samples: int
    lead_off_ticks: int
    rail_samples: int
    flat_samples: int
    resting_flat_samples: int
    threshold_count: PerSite
    hum_samples: int
    doubt_samples: int
    mains_period_samples: float
    max_hum_power: float


class ElectrodeState(Record):
    doubtful: bool
    """No movement should start on this tick: the notch rings when hum sets in."""
    samples: int
    samples_lost: int
    ticks_without_samples: int
    lead_off_ticks: IntPerSite
    flat_low: IntPerSite
    flat_high: IntPerSite
    flat_run: IntPerSite


@kernel
def _past(history: Floats, state: ElectrodeState, site: int, age: int) -> float:
    return float(history[site, (state.samples - 1 - age) % _HISTORY])


@kernel
def _between(history: Floats, state: ElectrodeState, site: int, age: float) -> float:
    newer, part = _past(history, state, site, int(age)), age - int(age)
    return newer + part * (_past(history, state, site, int(age) + 1) - newer)


@kernel
def _is_hum(settings: ElectrodeSettings, state: ElectrodeState, history: Floats, site: int) -> bool:
    """Hum, harmonics and all, repeats after one mains period. A muscle does not."""
    window = settings.hum_samples
    mean = power = residual = 0.0
    for age in range(window):
        mean += _past(history, state, site, age)
    mean /= window
    for age in range(window):
        swing = _past(history, state, site, age) - mean
        power += swing * swing
    if settings.raw and power < settings.max_hum_power * window:
        return False
    # An envelope sensor turns hum into a level that would move the hand, with a faint ripple.
    if not settings.raw and mean < settings.threshold_count[site]:
        return False
    compared = window - int(settings.mains_period_samples) - 1
    for age in range(compared):
        earlier = _between(history, state, site, age + settings.mains_period_samples)
        change = _past(history, state, site, age) - earlier
        residual += change * change
    return residual / compared < _HUM_RESIDUAL * power / window


@kernel
def _may_be_hum(
    settings: ElectrodeSettings, state: ElectrodeState, history: Floats, site: int
) -> bool:
    """An early, unsure sign: hum mirrors itself after half a period, about whatever offset."""
    window = settings.doubt_samples
    total = total_squared = swing_squared = 0.0
    for age in range(window):
        now = _past(history, state, site, age)
        earlier = _between(history, state, site, age + settings.mains_period_samples / 2)
        total += now + earlier
        total_squared += (now + earlier) * (now + earlier)
        swing_squared += (now - earlier) * (now - earlier)
    unmirrored = total_squared - total * total / window
    loud = swing_squared > 4 * settings.max_hum_power * window
    return loud and unmirrored < _DOUBT_RESIDUAL * swing_squared


@kernel
def _diagnose(
    settings: ElectrodeSettings, state: ElectrodeState, history: Floats, site: int
) -> int:
    """The one fault that best explains a site, or -1."""
    if state.lead_off_ticks[site] >= settings.lead_off_ticks:
        return Fault.ELECTRODE_OFF.value
    if state.samples < settings.hum_samples:
        return -1
    top = bottom = 0
    for age in range(settings.rail_samples):
        top += _past(history, state, site, age) >= settings.high_count
        bottom += settings.raw and _past(history, state, site, age) <= settings.low_count
    if top + bottom >= _RAILED_SHARE * settings.rail_samples:
        # With no lead-off sensing, an amplifier that floats to one rail is the only sign of it.
        floating = not settings.senses_lead_off and min(top, bottom) == 0
        return Fault.ELECTRODE_OFF.value if floating else Fault.ELECTRODE_SATURATED.value
    resting_envelope = not settings.raw and state.flat_high[site] < settings.threshold_count[site]
    longest_run = settings.resting_flat_samples if resting_envelope else settings.flat_samples
    if state.flat_run[site] >= longest_run:
        return Fault.ELECTRODE_FLAT.value
    return Fault.ELECTRODE_HUM.value if _is_hum(settings, state, history, site) else -1


@kernel
def _watch(
    settings: ElectrodeSettings,
    state: ElectrodeState,
    history: Floats,
    frame: Frame,
    symptoms: Symptoms,
) -> None:
    dither = 1 if settings.raw else 0  # A dead amplifier may still toggle the last bit.
    for n in range(frame.sample_count):
        for site in range(settings.sites):
            count = frame.samples[n, site]
            history[site, state.samples % _HISTORY] = count
            low, high = min(state.flat_low[site], count), max(state.flat_high[site], count)
            if high - low > dither:
                low, high, state.flat_run[site] = count, count, 0
            state.flat_low[site], state.flat_high[site] = low, high
            state.flat_run[site] += 1
        state.samples += 1
    state.samples_lost += frame.samples_lost
    state.doubtful = False
    state.ticks_without_samples = 0 if frame.sample_count else state.ticks_without_samples + 1
    if (
        state.ticks_without_samples >= settings.silent_ticks
        or frame.samples_lost >= settings.silent_samples
    ):
        symptoms.seen[Fault.ADC_SILENT.value] = 1
        return
    for site in range(settings.sites):
        if frame.sample_count:
            off = frame.lead_off >> site & 1
            state.lead_off_ticks[site] = state.lead_off_ticks[site] + 1 if off else 0
        state.doubtful = state.doubtful or _may_be_hum(settings, state, history, site)
        fault = _diagnose(settings, state, history, site)
        if fault >= 0:
            symptoms.seen[fault] |= 1 << site


class Electrodes:
    def __init__(self, board: Board, memory: Memory) -> None:
        emg, converter = board.emg, Converter.of(board)
        sites = board.active_sites.values()
        self._settings = memory.settings(
            ElectrodeSettings,
            sites=len(sites),
            raw=emg.signal == "raw",
            senses_lead_off=board.adc.chip == "ads1299",
            low_count=converter.low,
            high_count=converter.high,
            silent_ticks=board.ticks(SILENT_AFTER_S),
            silent_samples=round(SILENT_AFTER_S * emg.rate_hz),
            lead_off_ticks=board.ticks(_LEAD_OFF_S),
            rail_samples=round(_RAIL_S * emg.rate_hz),
            flat_samples=round(_FLAT_S * emg.rate_hz),
            resting_flat_samples=round(_RESTING_ENVELOPE_FLAT_S * emg.rate_hz),
            threshold_count=[s.threshold_uv / s.gain / converter.uv_per_count for s in sites],
            hum_samples=round(_HUM_S * emg.rate_hz),
            doubt_samples=max(3, round(_DOUBT_S * emg.rate_hz)),
            mains_period_samples=emg.rate_hz / emg.mains_hz,
            max_hum_power=(emg.max_hum_uv / converter.uv_per_count) ** 2,
        )
        self.state = memory.state(ElectrodeState)
        self._history = memory.array((MAX_SITES, _HISTORY), np.float64)
        memory.publish("samples_lost", "count", self.state, "samples_lost")

    def step(self, frame: Frame, symptoms: Symptoms) -> None:
        _watch(self._settings, self.state, self._history, frame, symptoms)
