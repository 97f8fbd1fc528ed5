"""Task files: a CSV row for each step that the virtual wearer performs."""

import csv
import difflib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from prehend.board import Board
from prehend.errors import InputError, choices_hint

MAX_TASK_BYTES = 16 << 20
MAX_HOLD_S = 86_400
_COLUMNS = ("function", "context", "target", "hold_s")
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 30


@dataclass(frozen=True)
class Step:
    function: str
    context: str = ""
    target: float | None = None
    """How far the grip closes before it meets the object: 1 is no object, None is random."""
    hold_s: float = 0.3


def read_task(name: str | Path, board: Board) -> list[Step]:
    """Read a task file, or a shipped one by its name."""
    folder = Path(str(resources.files("prehend_boards"))) / "tasks"
    path = {path.stem: path for path in folder.glob("*.csv")}.get(str(name), Path(name))
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(MAX_TASK_BYTES + 1)
        if len(text) > MAX_TASK_BYTES:
            raise InputError(f"{path}: a task file has at most {MAX_TASK_BYTES >> 20} MiB")
        functions = {function.name.casefold(): function.name for function in board.functions}
        steps = [_step(row, functions, place) for place, row in _rows(text, path)]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from None
    if not steps:
        raise InputError(f"{path}: no steps; put a row for each under the header")
    return steps


def _header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The separator, the line number and the column names."""
    for number, line in enumerate(text.split("\n", _MAX_TITLE_ROWS)[:_MAX_TITLE_ROWS], 1):
        splits = [
            (s, next(csv.reader([line], delimiter=s, skipinitialspace=True), []))
            for s in _SEPARATORS
        ]
        for separator, cells in sorted(splits, key=lambda split: -len(split[1])):
            names = ["_".join(cell.casefold().split()) for cell in cells]
            if "function" in names:
                return separator, number, names
    raise InputError(
        f"{path}: no header with a `function` column; the columns are {', '.join(_COLUMNS)}"
    )


def _rows(text: str, path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    separator, header_line, names = _header(text, path)
    for name in names:
        if name in _COLUMNS and names.count(name) > 1:
            raise InputError(f"{path}, line {header_line}: two columns are named {name}")
        # Other columns are the user's own, but a near miss would be ignored without a word.
        near = difflib.get_close_matches(name, set(_COLUMNS) - set(names), cutoff=0.7)
        if near and name not in _COLUMNS:
            raise InputError(f"{path}, line {header_line}: column {name}: did you mean {near[0]}?")
    body = io.StringIO("".join(text.split("\n", header_line)[header_line:]))
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    for cells in reader:
        place = f"{path}, line {header_line + reader.line_num}"
        if any(cell.strip() for cell in cells[len(names) :]):
            raise InputError(f"{place}: more cells than columns; quote any that hold {separator!r}")
        if any(cell.strip() for cell in cells):
            yield place, {name: cell.strip() for name, cell in zip(names, cells, strict=False)}


def _step(row: dict[str, str], functions: dict[str, str], place: str) -> Step:
    function = row.get("function", "")
    if function.casefold() not in functions:
        hint = choices_hint(function, functions.values())
        raise InputError(f"{place}: {function!r} is not in the board's list; {hint}")
    target = _number(row, "target", 0.1, 1, place)
    hold_s = _number(row, "hold_s", 0, MAX_HOLD_S, place)
    hold_s = Step.hold_s if hold_s is None else hold_s
    return Step(functions[function.casefold()], row.get("context", ""), target, hold_s)


def _number(row: dict[str, str], column: str, low: float, high: float, place: str) -> float | None:
    text = row.get(column)
    if not text:
        return None
    whole, comma, decimals = text.partition(",")
    if comma and len(decimals) == 3 and whole.strip("0"):
        raise InputError(f"{place}: {column} {text!r} could mean two numbers; use a point or none")
    try:
        if low <= (value := float(text.replace(",", "."))) <= high:
            return value
    except ValueError:
        pass
    raise InputError(f"{place}: {column} {text!r} is not a number from {low} to {high}")
