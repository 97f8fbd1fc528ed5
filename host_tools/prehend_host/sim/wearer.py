"""A virtual wearer. It hears the cues and sees the hand, and knows nothing else of the controller.

Its behaviour is written as generators that yield once for each step of the world.
"""

import math
from collections.abc import Callable, Generator

import numpy as np

from prehend.board import Board
from prehend.board.schema import CLOSE, OPEN, SWITCH, Function
from prehend.core.cues import SYSTEM_CUES, Cue
from prehend.core.frame import Button
from prehend.record import Floats
from prehend_host.files.task import Step
from prehend_host.sim.limb import Limb
from prehend_host.sim.muscles import Traits

Doing = Generator[None, None, None]
Trying = Generator[None, None, bool]

_TAP_S = 0.1
_BURST_S = 0.13
_BURST_SKEW_S = 0.02
_SETTLE_S = 0.15
_CUE_PATIENCE_S = 0.5
_MOVE_PATIENCE_S = 5.0
_USUAL_EFFORT = (0.65, 0.85)
_TRY_HARDER_AFTER_S = 1.5
_ATTEMPTS = 4
_LOOKS_THERE = 0.06
_LEAST_TRAVEL = 0.1
_OBJECT_TARGETS = (0.45, 0.7)


class Wearer:
    def __init__(
        self, board: Board, traits: Traits, limb: Limb, effort: Floats, random: np.random.Generator
    ) -> None:
        self.buttons = 0
        self.time_s = 0.0
        self.changes_asked = 0
        self.steps_failed = 0
        self.last_cue: Cue | None = None
        self._board, self._traits, self._limb = board, traits, limb
        self._effort, self._random = effort, random
        self._functions = {function.name: function for function in board.functions}
        self._functions_by_tone = {function.tone_hz: function for function in board.functions}
        self._cues_by_tone = {hz: cue for cue, (hz, _) in SYSTEM_CUES.items()}
        self._selected = board.functions[0]
        self._tone_hz = 0
        self._answered = False

    def listen(self, time_s: float, tone_hz: int) -> None:
        self.time_s = time_s
        if tone_hz and tone_hz != self._tone_hz:
            self.last_cue = self._cues_by_tone.get(tone_hz)
            self._selected = self._functions_by_tone.get(tone_hz, self._selected)
            self._answered |= self.last_cue in (None, Cue.REFUSED)
        self._tone_hz = tone_hz

    def arm(self) -> Doing:
        yield from self.wait(math.inf, lambda: self.last_cue == Cue.READY)
        yield from self._tap(Button.ARM)
        yield from self.wait(math.inf, lambda: self.last_cue == Cue.ARMED)

    def perform(self, steps: list[Step]) -> Doing:
        previous = self._selected.name
        for step in steps:
            self.changes_asked += step.function != previous
            previous = step.function
            for _ in range(_ATTEMPTS):
                if (yield from self._attempt(step, self._functions[step.function])):
                    break
            else:
                self.steps_failed += 1

    def wait(self, seconds: float, until: Callable[[], bool] | None = None) -> Trying:
        end_s = self.time_s + seconds
        while self.time_s < end_s:
            if until and until():
                return True
            yield
        return False

    def _attempt(self, step: Step, function: Function) -> Trying:
        """Select, open, close on the object, hold it, and put it down."""
        limb = self._limb
        if not limb.holds_object:
            limb.remove_object()
        if not (yield from self._select(function)):
            return False
        if not (yield from self._move(OPEN, function)):
            return False
        has_object = self._reach_for_object(step, function)
        if not (yield from self._move(CLOSE, function)):
            return False
        yield from self.wait(step.hold_s)
        kept = limb.holds_object or not has_object
        return (yield from self._move(OPEN, function)) and kept

    def _reach_for_object(self, step: Step, function: Function) -> bool:
        target = self._random.uniform(*_OBJECT_TARGETS) if step.target is None else step.target
        contacts = {
            joint: start + target * (end - start)
            for joint, (start, end) in enumerate(zip(function.open, function.closed, strict=True))
            if end - start > _LEAST_TRAVEL
        }
        if function.is_pose or target >= 1 or not contacts:
            return False
        self._limb.place_object(contacts)
        return True

    def _select(self, wanted: Function) -> Trying:
        will_slip = self._selected != wanted and self._random.random() < self._traits.slip_rate
        unanswered = 0
        for _ in range(4 * len(self._functions)):
            if self._selected == wanted:
                if not will_slip:
                    return True
                will_slip = False
            self._answered = False
            yield from self._signal_switch()
            if not (yield from self.wait(_CUE_PATIENCE_S, lambda: self._answered)):
                unanswered += 1
            elif self.last_cue == Cue.REFUSED:
                yield from self._move(OPEN, self._selected)
            yield from self._react()
            if unanswered == _ATTEMPTS:
                break
        return False

    def _signal_switch(self) -> Doing:
        by = self._board.switching.by
        if by == "button":
            yield from self._tap(Button.SWITCH)
            return
        for site in self._random.permutation([CLOSE, OPEN]) if by == "cocontraction" else [SWITCH]:
            self._effort[site] = self._random.uniform(0.85, 1)
            yield from self.wait(self._random.uniform(0, _BURST_SKEW_S))
        yield from self.wait(_BURST_S)
        self._effort[:] = 0
        yield from self.wait(_SETTLE_S)

    def _move(self, site: int, function: Function) -> Trying:
        """Contract until the hand is there, or a cue says that the grip has changed."""
        limb, shape = self._limb, function.closed if site == CLOSE else function.open

        def is_there() -> bool:
            if limb.holds_object:
                return site == CLOSE
            pairs = zip(limb.flexion.tolist(), shape, strict=True)
            return all(abs(now - wanted) < _LOOKS_THERE for now, wanted in pairs)

        def is_over() -> bool:
            return self._selected is not function or is_there()

        if is_there():
            return True
        self._effort[site] = self._random.uniform(*_USUAL_EFFORT)
        if not (yield from self.wait(_TRY_HARDER_AFTER_S, is_over)):
            self._effort[site] = 1
            yield from self.wait(_MOVE_PATIENCE_S, is_over)
        yield from self._react()
        self._effort[site] = 0
        yield from self.wait(2 * _SETTLE_S)
        return self._selected is function and is_there()

    def _react(self) -> Doing:
        yield from self.wait(self._traits.reaction_s * self._random.uniform(0.8, 1.2))

    def _tap(self, button: Button) -> Doing:
        self.buttons = 1 << button
        yield from self.wait(_TAP_S)
        self.buttons = 0
