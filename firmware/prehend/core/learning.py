"""The questions that the controller asks about its wearer, and the features that it asks them on.

Flexion, one GVF a joint: how closed will it be over the next moments? Its features are each
joint's position and velocity, one-hot in a grid.

Use, one GVF a function: will this be the next one moved? The cumulant is 1 when it is, and any
change of function ends the question, so the prediction is a probability and waiting does not wear
it away. Its features are the last none, one, two and three functions used.
"""

import numpy as np

from prehend.board import Board
from prehend.core.horde import Horde
from prehend.core.joints import JointStates
from prehend.core.memory import Memory
from prehend.core.selection import HISTORY, Choice
from prehend.jit import kernel
from prehend.record import Floats, Ints, PerFunction, PerJoint, Record


class LearningSettings(Record):
    learning_hz: float
    loop_hz: float
    bins: int
    top_speed: float
    flexion_discount: float


class Predictions(Record):
    flexion: PerJoint
    use: PerFunction
    phase: float
    changes: int


@kernel
def _bin(share: float, bins: int) -> int:
    return min(max(int(share * bins), 0), bins - 1)


@kernel
def _observe_joints(
    settings: LearningSettings, joints: JointStates, features: Ints, cumulants: Floats
) -> None:
    bins = settings.bins
    for j in range(len(features)):
        pace = (joints.velocity[j] / settings.top_speed + 1) / 2
        features[j] = (j * bins + _bin(joints.position[j], bins)) * bins + _bin(pace, bins)
        # Scaled so that a prediction is a position.
        cumulants[j] = (1 - settings.flexion_discount) * min(max(joints.position[j], 0.0), 1.0)


@kernel
def _observe_use(state: Predictions, choice: Choice, features: Ints, cumulants: Floats) -> float:
    """Fill in features and cumulants, and return the discount."""
    symbols = len(cumulants) + 1
    start, contexts, context = 0, 1, 0
    for depth in range(HISTORY + 1):
        features[depth] = start + context
        if depth < HISTORY:
            start, contexts = start + contexts, contexts * symbols
            context = context * symbols + choice.used[depth]
    changed = choice.changes != state.changes
    state.changes = choice.changes
    cumulants[:] = 0.0
    cumulants[choice.used[0]] = 1.0 if changed else 0.0
    return 0.0 if changed else 1.0


class Learning:
    def __init__(self, board: Board, memory: Memory) -> None:
        learning, joints, functions = board.learning, len(board.joints), len(board.functions)
        self._settings = memory.settings(
            LearningSettings,
            learning_hz=learning.rate_hz,
            loop_hz=board.loop.rate_hz,
            bins=learning.flexion_bins,
            top_speed=board.limits.speed_per_s,
            flexion_discount=learning.flexion_discount,
        )
        # The first tick is a learning step.
        self.state = memory.state(Predictions, phase=board.loop.rate_hz - learning.rate_hz)
        self.flexion = Horde(
            gvfs=joints,
            features=joints * learning.flexion_bins**2,
            active=joints,
            step_size=learning.flexion_step_size,
            trace_decay=learning.trace_decay,
            memory=memory,
        )
        self.use = Horde(
            gvfs=functions,
            features=sum((functions + 1) ** depth for depth in range(HISTORY + 1)),
            active=HISTORY + 1,
            step_size=learning.use_step_size,
            trace_decay=learning.trace_decay,
            memory=memory,
        )
        self._joint_inputs = np.zeros(joints, np.int64), np.zeros(joints)
        self._use_inputs = np.zeros(HISTORY + 1, np.int64), np.zeros(functions)
        names = [f"predicted.flexion.{name}" for name in board.joints]
        memory.publish(names, "range", self.state, "flexion")
        names = [f"predicted.use.{function.name}" for function in board.functions]
        memory.publish(names, "probability", self.state, "use")

    def step(self, joints: JointStates, choice: Choice) -> None:
        settings, state = self._settings, self.state
        state.phase += settings.learning_hz
        if state.phase < settings.loop_hz:
            return
        state.phase -= settings.loop_hz
        _observe_joints(settings, joints, *self._joint_inputs)
        flexion = self.flexion.step(*self._joint_inputs, settings.flexion_discount)
        state.flexion[: len(flexion)] = flexion
        discount = _observe_use(state, choice, *self._use_inputs)
        use = self.use.step(*self._use_inputs, discount)
        state.use[: len(use)] = use
