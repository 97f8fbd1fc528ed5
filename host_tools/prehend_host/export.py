"""`logs export`: a log as a table with a row a tick. It does not need the core."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prehend.core.frame import NEVER_HEARD
from prehend.errors import InputError
from prehend.log.batch import Columns
from prehend.log.format import INTENT_SCALE, Header
from prehend.log.reader import LogReader
from prehend.storage import replacing


@dataclass
class ExportReport:
    rows: int
    output: str
    ending: str


def export_log(log: Path, output: Path) -> ExportReport:
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: the suffix chooses the format, and .csv is the one there is")
    reader, rows = LogReader(log), 0
    board = reader.header.board
    functions = np.array([_as_text(function.name) for function in board.functions])
    with replacing(output) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        writer = csv.writer(text, lineterminator="\n")
        positions = (_as_text(f"{joint}.position") for joint in board.joints)
        writer.writerow(["time_s", "intent", "function", *positions])
        for message in reader.messages({"/frames"}):
            with reader.decoding(message) as batch:
                columns = _columns(reader.header, batch, functions)
            writer.writerows(zip(*columns, strict=True))
            rows += len(columns[0])
        text.detach()
        if not rows:
            raise reader.no_frames_error()
    return ExportReport(rows, str(output), reader.ending)


def _columns(header: Header, batch: Columns, functions: np.ndarray) -> list[list[object]]:
    time_s = header.time_s(np.array(batch["tick"]))
    columns = [np.round(time_s, 6), np.divide(batch["intent"], INTENT_SCALE)]
    columns.append(functions[batch["function"]])
    readings = zip(header.board.joints.values(), batch["position"], batch["servo_age"], strict=True)
    for joint, ticks, age in readings:
        position = np.round((np.array(ticks) - joint.open_ticks) / joint.span_ticks, 4) + 0.0
        unheard = np.array(age) >= NEVER_HEARD
        columns.append(np.where(unheard, np.nan, position))
    return [column[time_s >= 0].tolist() for column in columns]


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
