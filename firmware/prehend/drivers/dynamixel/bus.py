"""The servo bus, a tick at a time: collect the last request's replies, write goals, ask again."""

import contextlib
import itertools
import termios

from prehend.board import Board, traffic
from prehend.core.frame import NEVER_HEARD, Command, Frame
from prehend.drivers.dynamixel import xl330
from prehend.drivers.dynamixel.line import Line
from prehend.drivers.dynamixel.servo import Servo
from prehend.errors import DeviceError

_PORT_ERRORS = (OSError, termios.error)
_REOPEN_INTERVAL_S = 0.5


class ServoBus:
    def __init__(self, board: Board) -> None:
        self._settings = board.bus
        self._servos = {
            joint.id: Servo(board, joint, slot) for slot, joint in enumerate(board.joints.values())
        }
        self._turns = itertools.cycle(self._servos)
        self._long_reads = traffic.health_reads_per_tick(board)
        self._busy_s = traffic.bus_seconds_per_tick(board)
        self._reading_order = list(self._servos)
        self._asked: list[int] = []
        self._quiet_until = 0.0
        try:
            self._line: Line | None = self._open()
        except _PORT_ERRORS as error:
            raise DeviceError(
                f"{board.bus.port}: {error}. Check bus.port, that this user is in the group "
                "dialout, and that no other program has the port"
            ) from None

    def collect(self, frame: Frame, now: float) -> None:
        """Put the replies that have arrived into the frame. What has not arrived grows older."""
        for servo in self._servos.values():
            servo.age = min(servo.age + 1, NEVER_HEARD)
        try:
            for reply in self._line.replies() if self._line else ():
                if reply.id in self._servos:
                    self._servos[reply.id].take(reply, frame, now)
        except _PORT_ERRORS:
            self.close()
        for servo in self._servos.values():
            frame.servo_age[servo.slot] = servo.age
            frame.servo_state[servo.slot] = servo.state
        # A dead servo may silence all that follow it, so the first one missing goes last.
        for servo_id in self._asked:
            if self._servos[servo_id].age:
                self._reading_order.remove(servo_id)
                self._reading_order.append(servo_id)
                break
        self._asked = []

    def send(self, command: Command, now: float) -> None:
        """The only traffic on the bus, so that a dead loop cannot keep the watchdogs fed."""
        if now < self._quiet_until:
            return  # After a late tick the servos are still answering on the one wire.
        self._quiet_until = now + self._busy_s
        try:
            self._line = self._line or self._open()
            self._write_goals(self._line, command)
            self._maintain_and_ask(self._line)
        except _PORT_ERRORS:
            self.close()
            self._quiet_until = now + _REOPEN_INTERVAL_S

    def close(self) -> None:
        if self._line:
            with contextlib.suppress(*_PORT_ERRORS):
                self._line.close()
        self._line = None

    def _open(self) -> Line:
        line = Line(self._settings.port, self._settings.baud)
        answer = xl330.STATUS_RETURN_LEVEL.encode(xl330.ANSWER_EVERYTHING)
        line.sync_write(xl330.STATUS_RETURN_LEVEL.address, dict.fromkeys(self._servos, answer))
        return line

    def _write_goals(self, line: Line, command: Command) -> None:
        goals, currents = command.goal.tolist(), command.current_ma.tolist()
        servos = [servo for servo in self._servos.values() if servo.follows_goals]
        if not servos:
            return
        # A current above the servo's own limit would be refused, and the old one kept.
        for register, values in (
            (xl330.GOAL_CURRENT, [min(currents[s.slot], s.max_current_ma) for s in servos]),
            (xl330.GOAL_POSITION, [goals[s.slot] + s.turn_offset for s in servos]),
        ):
            encoded = {s.id: register.encode(v) for s, v in zip(servos, values, strict=True)}
            line.sync_write(register.address, encoded)

    def _maintain_and_ask(self, line: Line) -> None:
        for servo in self._servos.values():
            if servo.wants_reboot:
                servo.wants_reboot = False
                line.reboot(servo.id)
                return  # Its acknowledgement would collide with a request.
            if servo.chores:
                register, value = servo.chores.popleft()
                line.sync_write(register.address, {servo.id: register.encode(value)})
                break
        in_turn = list(itertools.islice(self._turns, self._long_reads))
        spans = {
            servo.id: servo.long_read if servo.id in in_turn else xl330.MOTION
            for servo in map(self._servos.__getitem__, self._reading_order)
            if servo.id in in_turn or servo.answers_promptly
        }
        line.bulk_read(spans)
        self._asked = list(spans)
