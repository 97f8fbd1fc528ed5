"""From a labelled recording to a board file that extends the one given."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tomli_w

from prehend.board import Board, load_board
from prehend.board.converter import Converter
from prehend.board.fields import as_table
from prehend.board.load import (
    Table,
    board_from_layers,
    find_board,
    merge,
    parse_overrides,
    read_table,
    shipped_boards,
)
from prehend.board.schema import FORMAT
from prehend.errors import PrehendError
from prehend.storage import replacing
from prehend_host.calibration.evidence import Evidence, gather
from prehend_host.calibration.search import Fit, Score, Trial, best_sites, with_cocontraction
from prehend_host.files.recording import Recording, read_recording

_ADC_INPUTS = 8
_LEAST_THRESHOLD_COUNTS = 2
_SURFACE_EMG_RANGE_UV = 8000
_UNUSABLE_BELOW, _GOOD_FROM, _STILL_ENOUGH = 0.5, 0.9, 0.05


@dataclass
class Calibration:
    output: str
    sites: dict[str, Table]
    switching: str
    closes: float
    opens: float
    moves_at_rest: float
    """The three shares are of the recording's own cues, so they flatter a little."""
    notes: list[str] = field(default_factory=list)


def calibrate(
    board_name: str | Path,
    recording_path: Path,
    output: Path,
    *,
    overrides: Sequence[str] = (),
    close: str | None = None,
    open: str | None = None,
) -> Calibration:
    """`close` and `open` name the classes to use in place of flexion and extension."""
    board, recording = load_board(board_name, overrides), read_recording(recording_path)
    changes: Table = {}
    notes: list[str] = []
    scale_is_given = "recording_uv_per_unit" in parse_overrides(overrides).get("emg", {})
    if not scale_is_given and (scale := _new_scale(recording, board)):
        changes["emg"] = {"recording_uv_per_unit": scale}
        board = board_from_layers([("calibrate", changes), (str(board_name), as_table(board))])
        notes.append(
            f"To suit the ADC's range, a unit of the recording is taken as {scale:g} µV. For these "
            "thresholds to hold on real electrodes, --set emg.recording_uv_per_unit to its true "
            "scale."
        )
    evidence = gather(recording, board, close, open)
    fit, switching = _fit(board, evidence, notes)
    score = Trial(board, evidence, fit.columns, slice(None)).score(fit)
    _judge(score, evidence, recording_path, notes)
    changes |= {"sites": _site_keys(board, fit), "switching": {"by": switching}}
    board_from_layers([(str(recording_path), changes), (str(board_name), as_table(board))])
    _write(board_name, merge(parse_overrides(overrides), changes), output)
    return Calibration(str(output), changes["sites"], switching, *score[:3], notes)


def _new_scale(recording: Recording, board: Board) -> float | None:
    """A scale for a recording that the board's own would clip, or lose in the last bits."""
    stride = 1 + len(recording.emg) // 200_000
    emg = recording.emg[::stride].astype(np.float64)
    size = np.abs(emg - np.median(emg, axis=0))
    peak, quiet = np.percentile(size, 99.9, axis=0).max(), np.median(size)
    converter, scale = Converter.of(board), board.emg.recording_uv_per_unit
    usual_range_uv = min(converter.range_uv, _SURFACE_EMG_RANGE_UV)
    clips = peak * scale > 0.9 * converter.range_uv
    faint = peak * scale < 0.05 * usual_range_uv
    coarse = quiet * scale < 1.5 * converter.uv_per_count and peak * scale < 0.4 * usual_range_uv
    return (
        float(f"{0.5 * usual_range_uv / peak:.2g}") if peak and (clips or faint or coarse) else None
    )


def _fit(board: Board, evidence: Evidence, notes: list[str]) -> tuple[Fit, str]:
    third = board.active_sites.get("switch")
    columns = [n for n in range(evidence.envelopes.shape[1]) if not third or n != third.column]
    if len(columns) < 2:
        raise PrehendError("the third muscle's channel leaves fewer than two to choose from")
    floor_uv = max(_LEAST_THRESHOLD_COUNTS * Converter.of(board).uv_per_count, 1.0)
    fit = best_sites(board, evidence, columns, floor_uv)
    if board.switching.by != "cocontraction":
        return fit, board.switching.by
    if switching_fit := with_cocontraction(board, evidence, fit):
        return switching_fit, "cocontraction"
    notes.append(
        "The two sites cannot be told apart well enough for co-contraction: other motions raise "
        "both. The button is recommended for switching, and is set."
    )
    return fit, "button"


def _judge(score: Score, evidence: Evidence, path: Path, notes: list[str]) -> None:
    names, worse = evidence.class_names, min(score.closes, score.opens)
    if worse < _UNUSABLE_BELOW or score.moves_at_rest > 1 - _UNUSABLE_BELOW:
        raise PrehendError(
            f"{path}: no two sites tell {names['close']}, {names['open']} and rest apart (at best "
            f"{score.closes:.0%} closes, {score.opens:.0%} opens, {score.moves_at_rest:.0%} of "
            "rest moves), so nothing was written. Move the electrodes, and switch with the button"
        )
    if worse < _GOOD_FROM or score.moves_at_rest > _STILL_ENOUGH:
        notes.append("Control will be unreliable. Move the electrodes and record again.")


def _site_keys(board: Board, fit: Fit) -> dict[str, Table]:
    """A column is taken for the ADC input of that number, if there are such inputs free."""
    third = board.active_sites.get("switch")
    rewire = max(fit.columns) < _ADC_INPUTS and not (third and third.channel in fit.columns)
    sites = {}
    for n, name in enumerate(("close", "open")):
        site, column = board.active_sites[name], fit.columns[n]
        keys: Table = {"channel": column if rewire else site.channel}
        if not rewire or site.recording_column is not None:
            keys["recording_column"] = column
        levels = {"threshold_uv": fit.threshold_uv, "full_uv": fit.full_uv}
        if fit.cocontraction_uv is not None:
            levels["cocontraction_uv"] = fit.cocontraction_uv
        sites[name] = keys | {key: round(site.gain * float(uv[n]), 1) for key, uv in levels.items()}
    return sites


def _write(board_name: str | Path, changes: Table, output: Path) -> None:
    base = find_board(board_name).resolve()
    if base == output.resolve():
        table = read_table(base)
    elif str(board_name) in shipped_boards():
        table = {"format": FORMAT, "extends": str(board_name)}
    else:
        table = {"format": FORMAT, "extends": os.path.relpath(base, output.resolve().parent)}
    with replacing(output) as stream:
        tomli_w.dump(merge(table, changes), stream)
