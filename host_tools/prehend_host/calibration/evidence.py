"""A recording as the firmware would see it: envelopes a tick, with what was cued at each."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prehend.board import Board
from prehend.core.conditioning import Conditioning, ConditioningSettings, Envelopes, condition
from prehend.core.frame import Frame
from prehend.core.memory import Memory
from prehend.errors import InputError, choices_hint
from prehend.jit import kernel
from prehend.record import Floats, Ints
from prehend_host.files.recording import Recording, runs
from prehend_host.sim.front_end import Quantiser, quantise
from prehend_host.sim.playback import to_microvolts

Mask = NDArray[np.bool_]

_REACTION_S = 1.0
_LEAST_S = 0.5
_CLASS_PATTERNS = {
    "close": ("(wrist)?flex(ion)?", ".*flex.*", "(hand)?close(hand)?"),
    "open": ("(wrist)?ext(ension|end)?", ".*exten.*", "(hand)?open(hand)?"),
    "rest": ("rest", "nomotion|nomovement|relax(ed)?|neutral|idle"),
    "both": ("cocontract(ion)?",),
}


@dataclass(frozen=True)
class Evidence:
    envelopes: Floats
    """Ticks × channels, in microvolts."""
    close: Mask
    open: Mask
    rest: Mask
    """These three leave out the wearer's reaction to each cue."""
    both: Mask
    """Any cued co-contraction, with the moments after it."""
    class_names: dict[str, str]


@kernel
def _condition_channel(
    settings: ConditioningSettings,
    state: Envelopes,
    frame: Frame,
    counts: Ints,
    ends: Ints,
    uv: Floats,
) -> None:
    start = 0
    for tick, end in enumerate(ends):
        frame.sample_count = end - start
        frame.samples[: end - start, 0] = counts[start:end, 0]
        condition(settings, state, frame)
        uv[tick], start = state.uv[0], end


def _envelope(recording: Recording, board: Board, column: int) -> Floats:
    uv = to_microvolts(recording, board, [column])
    counts = np.empty(uv.shape, np.int64)
    quantise(Quantiser.of(board), uv, counts)
    ticks = len(uv) * board.loop.rate_hz // board.emg.rate_hz
    ends = np.arange(1, ticks + 1) * board.emg.rate_hz // board.loop.rate_hz
    stage, envelope = Conditioning(board, Memory()), np.empty(ticks)
    stage.settings.sites = 1
    _condition_channel(stage.settings, stage.state, Frame.new(), counts, ends, envelope)
    return envelope


def _find_class(recording: Recording, role: str, asked: str | None) -> int | None:
    plain = [re.sub(r"[\W_]", "", name.casefold()) for name in recording.classes]
    patterns = [re.sub(r"[\W_]", "", asked.casefold())] if asked else _CLASS_PATTERNS[role]
    for pattern in patterns:
        found = [n for n, name in enumerate(plain) if re.fullmatch(pattern, name)]
        if len(found) == 1:
            return found[0]
        if found:
            break
    if role == "both":
        return None
    hint = choices_hint(asked or role, recording.classes)
    fix = "" if role == "rest" else f" Name it with --{role} CLASS;"
    raise InputError(f"{recording.path}: cannot tell which class is {asked or role}.{fix} {hint}")


def gather(recording: Recording, board: Board, close: str | None, open_: str | None) -> Evidence:
    if recording.label is None or not recording.classes:
        raise InputError(f"{recording.path}: calibrating needs its `label` and `classes` arrays")
    if recording.emg.shape[1] < 2:
        raise InputError(f"{recording.path}: two-site control needs two channels, and this has one")
    asked = {"close": close, "open": open_, "rest": None, "both": None}
    classes = {role: _find_class(recording, role, name) for role, name in asked.items()}
    if len(set(classes.values())) < len(classes):
        raise InputError(f"{recording.path}: close, open and rest must be three different classes")
    envelopes = np.stack([_envelope(recording, board, n) for n in range(recording.emg.shape[1])], 1)
    sample = (np.arange(len(envelopes)) * recording.rate_hz / board.loop.rate_hz).astype(np.int64)
    label, settled = recording.label[sample], np.ones(len(sample), bool)
    both = label == classes["both"]
    for run in runs(label, recording.trial[sample]):
        reacting = min(board.ticks(_REACTION_S), (run.stop - run.start) // 2)
        settled[run.start : run.start + reacting] = False
        if label[run.start] == classes["both"]:
            both[run.stop : run.stop + board.ticks(_REACTION_S)] = True
    masks, names = {}, {}
    for role in ("close", "open", "rest"):
        masks[role], names[role] = (
            settled & (label == classes[role]),
            recording.classes[classes[role] or 0],
        )
        if masks[role].sum() < board.ticks(_LEAST_S):
            raise InputError(f"{recording.path}: record at least a second of {names[role]}")
    return Evidence(envelopes, masks["close"], masks["open"], masks["rest"], both, names)
