"""Which function the intent drives, and the list that a switch steps through."""

from typing import Annotated

from prehend.board import Board
from prehend.core.memory import Memory
from prehend.core.supervisor import Permission
from prehend.jit import kernel
from prehend.record import Floats, IntPerFunction, Ints, Record

HISTORY = 3


class SelectionSettings(Record):
    count: int
    adaptive: bool


class Choice(Record):
    selected: int
    switched: bool
    refused: bool
    presses: int
    changes: int
    used: Annotated[Ints, int, HISTORY]
    """The functions last moved, newest first. The function count stands for none."""
    offered: IntPerFunction
    """What the first, second, … press selects. The function in use comes last."""
    frozen: bool
    cursor: int


@kernel
def _rank(settings: SelectionSettings, state: Choice, predicted_use: Floats) -> None:
    """An insertion sort, which leaves ties in the fixed order."""
    offered = state.offered
    for place in range(settings.count):
        function = (state.selected + 1 + place) % settings.count
        if settings.adaptive and function != state.selected:
            while place > 0 and predicted_use[function] > predicted_use[offered[place - 1]]:
                offered[place] = offered[place - 1]
                place -= 1
        offered[place] = function


@kernel
def _select(
    settings: SelectionSettings,
    state: Choice,
    permission: Permission,
    occupied: bool,
    predicted_use: Floats,
) -> None:
    if permission.drive != 0:
        state.frozen = False
        if state.selected != state.used[0]:
            for age in range(HISTORY - 1, 0, -1):
                state.used[age] = state.used[age - 1]
            state.used[0] = state.selected
            state.changes += 1
    if not state.frozen:
        _rank(settings, state, predicted_use)
    state.presses += permission.switch
    state.refused = permission.switch and occupied
    state.switched = permission.switch and not occupied
    if state.switched:
        state.cursor = (state.cursor + 1) % settings.count if state.frozen else 0
        state.frozen = True
        state.selected = state.offered[state.cursor]


class Selection:
    def __init__(self, board: Board, memory: Memory) -> None:
        count = len(board.functions)
        self._settings = memory.settings(
            SelectionSettings, count=count, adaptive=board.switching.mode == "adaptive"
        )
        self.state = memory.state(Choice, used=[0] + [count] * (HISTORY - 1))
        memory.publish("function", "index", self.state, "selected")
        memory.publish("presses", "count", self.state, "presses")
        memory.publish("changes", "count", self.state, "changes")
        memory.publish("list.frozen", "flag", self.state, "frozen")
        memory.publish([f"list.{n + 1}" for n in range(count)], "index", self.state, "offered")

    def step(self, permission: Permission, occupied: bool, predicted_use: Floats) -> None:
        _select(self._settings, self.state, permission, occupied, predicted_use)
