"""The public recordings beside the checkout, and a score that uses only the exported table."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

DATA = Path(__file__).parents[3] / "shared" / "data"
PEOPLE = sorted((DATA / "emg" / "myo_continuous").glob("p*"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the recordings in ../shared are absent")


def read_table(path):
    with Path(path).open(newline="") as stream:
        header, *rows = csv.reader(stream)
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    return {k: np.array(v, dtype=str if k == "function" else float) for k, v in columns.items()}


class Control(NamedTuple):
    closes: float
    opens: float
    moves_between: float
    """In the rests of the flexion and extension trials."""
    moves_in_any_rest: float


def score_control(table, recording, settle_s=1.0):
    """Shares of ticks, leaving out the second after each cue change."""
    with np.load(recording) as file:
        label, trial, rate_hz = file["label"], file["trial"], float(file["rate_hz"])
        classes = list(file["classes"])
    settled = np.ones(len(label), bool)
    for change in [0, *np.flatnonzero((np.diff(label) != 0) | (np.diff(trial) != 0)) + 1]:
        settled[change : change + round(settle_s * rate_hz)] = False
    flexion, extension, rest = (
        label == classes.index(name) for name in ("wrist_flexion", "wrist_extension", "rest")
    )
    between = rest & np.isin(trial, trial[flexion | extension])
    sample = np.minimum((table["time_s"] * rate_hz).astype(int), len(label) - 1)
    intent = table["intent"]

    def share(happens, cued):
        ticks = (cued & settled)[sample]
        return float(happens[ticks].mean()) if ticks.any() else np.nan

    return Control(
        share(intent > 0, flexion),
        share(intent < 0, extension),
        share(intent != 0, between),
        share(intent != 0, rest),
    )
