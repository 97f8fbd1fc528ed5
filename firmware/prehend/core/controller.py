"""The core: a fixed sequence of stages from a frame to a command."""

from prehend.board import Board
from prehend.capacity import MAX_SAMPLES
from prehend.core.buttons import Buttons
from prehend.core.conditioning import Conditioning
from prehend.core.cues import Cues
from prehend.core.electrodes import Electrodes
from prehend.core.faults import Symptoms
from prehend.core.frame import Command, Frame
from prehend.core.grasp import Grasp
from prehend.core.holding import Holding
from prehend.core.joints import Joints
from prehend.core.learning import Learning
from prehend.core.limiter import Limiter
from prehend.core.memory import Memory
from prehend.core.selection import Selection
from prehend.core.signals import SignalTable
from prehend.core.supervisor import Supervisor
from prehend.core.two_site import TwoSite


class Controller:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.memory = memory = Memory()
        self.frame = memory.frame
        """Fill this one and `step` has nothing to copy."""
        self._symptoms = memory.state(Symptoms)
        self._conditioning = Conditioning(board, memory)
        self._electrodes = Electrodes(board, memory)
        self._joints = Joints(board, memory)
        self._buttons = Buttons(board, memory)
        self._two_site = TwoSite(board, memory)
        self._supervisor = Supervisor(board, memory)
        self._holding = Holding(board, memory)
        self._selection = Selection(board, memory)
        self._grasp = Grasp(board, memory)
        self._limiter = Limiter(board, memory)
        self._cues = Cues(board, memory)
        self.learning = Learning(board, memory)
        self.table = SignalTable(memory.signals)
        self.signals = self.table.view(memory.live)[0]
        """The latest value of each signal, by name."""

        # One step loads or compiles every kernel, so that no later one has to.
        fresh = self.snapshot()
        self.step(self.frame)
        self.restore(fresh)

    def step(self, frame: Frame) -> Command:
        """Advance one tick. The command is overwritten by the next step."""
        if frame is not self.frame:
            self.frame.data[:] = frame.data
        if not 0 <= frame.sample_count <= MAX_SAMPLES:
            raise ValueError(f"a frame holds 0 to {MAX_SAMPLES} samples")
        command, symptoms = self.memory.command, self._symptoms
        joints, presses, intent = self._joints.state, self._buttons.state, self._two_site.state
        permission, hold = self._supervisor.state, self._holding.state
        choice, posture = self._selection.state, self._grasp.state

        self._conditioning.step(frame)
        self._electrodes.step(frame, symptoms)
        self._joints.step(frame, command, symptoms)
        self._buttons.step(frame)

        self._two_site.step(self._conditioning.state, presses, self._electrodes.state.doubtful)
        self._supervisor.step(symptoms, presses, intent, posture.released)
        self._holding.step(joints, posture.closed_shape, permission, intent.effort)
        self._selection.step(permission, hold.occupied, self.learning.state.use)
        self._grasp.step(permission, choice.selected, hold, joints, self._limiter.state)

        self._limiter.step(permission, self._grasp.wish, joints, frame, command)
        self._cues.step(permission, choice, command)
        self.learning.step(joints, choice)
        return command

    def snapshot(self) -> bytes:
        return self.memory.snapshot()

    def restore(self, snapshot: bytes) -> None:
        self.memory.restore(snapshot)
