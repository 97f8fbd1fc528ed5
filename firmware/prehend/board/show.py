"""Writes a board out whole, as a file to start from."""

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from prehend.board.fields import as_table
from prehend.board.schema import Board


def board_to_toml(board: Board) -> str:
    return "\n".join(_section(board, (), explain=True)) + "\n"


def _section(section: Any, path: tuple[str, ...], explain: bool) -> Iterator[str]:
    """A key is explained only in the first of several tables that have it."""
    present = [
        (field, value)
        for field in dataclasses.fields(section)
        if (value := getattr(section, field.name)) is not None
    ]
    keys = [(f, v) for f, v in present if not (dataclasses.is_dataclass(v) or isinstance(v, dict))]
    if path and keys:
        yield f"\n[{'.'.join(map(_key, path))}]"
    for field, value in keys:
        line = f"{field.name} = {_value(value)}"
        yield f"{line:<28} # {field.metadata['doc']}" if explain else line
    kinds_seen = set()
    for field, value in present:
        if isinstance(value, Mapping):
            if not value:
                yield f"\n[{field.name}]"
            for n, (name, entry) in enumerate(value.items()):
                yield from _section(entry, (*path, field.name, name), explain=n == 0)
        elif dataclasses.is_dataclass(value):
            yield from _section(value, (*path, field.name), type(value) not in kinds_seen)
            kinds_seen.add(type(value))


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    return json.dumps(as_table(value), ensure_ascii=False)  # Such JSON values are TOML too.
