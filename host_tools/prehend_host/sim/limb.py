"""Fingers on XL330 servos: position control under a current limit, friction, contact and heat.

The maker publishes the speed, the stall current and the gain. Friction, damping, stiffness, the
thermal constants and the overload trip are estimates. Forces are given as the current that
balances them.
"""

import math
from enum import IntEnum

import numpy as np

from prehend.board import Board
from prehend.core.frame import HardwareError
from prehend.jit import kernel
from prehend.record import Floats, IntPerJoint, PerJoint, Record

SHUTDOWN_C = 70.0
AMBIENT_C = 28.0
SUPPLY_V = 5.0
_STALL_MA = 1470.0
_FREE_TICKS_PER_S = 103 / 60 * 4096
_GAIN_MA_PER_TICK = 400 / 128
_FRICTION_MA = 40.0
_DAMPING_MA_PER_TICK_PER_S = 0.02
_STIFFNESS_MA_PER_TICK = 10.0
_WINDING_OHM = SUPPLY_V / (_STALL_MA / 1000)
_THERMAL_C_PER_W = 45.0
_THERMAL_S = 240.0
_OVERLOAD_MA, _OVERLOAD_S = 1000.0, 2.0
_PALM_AT = 0.97
_GRIPPED_MA, _SLIPS_MA = 100.0, 60.0
_LONGEST_STEP_S = 0.001
_NOTHING = 9.0


class Thing(IntEnum):
    ABSENT = 0
    PLACED = 1
    HELD = 2


class LimbState(Record):
    joints: int
    open_ticks: PerJoint
    span_ticks: PerJoint
    palm: PerJoint
    obstacle: PerJoint
    thing: int
    supply_v: float
    shutdowns: int

    goal: PerJoint
    goal_current_ma: PerJoint
    profile_ticks_per_s: PerJoint
    torque: IntPerJoint
    hardware_error: IntPerJoint
    unplugged: IntPerJoint
    brown_outs: IntPerJoint

    setpoint: PerJoint
    position: PerJoint
    velocity: PerJoint
    current_ma: PerJoint
    temperature_c: PerJoint
    overloaded_s: PerJoint
    grip_ma: PerJoint
    flexion: PerJoint


@kernel
def _move_finger(limb: LimbState, j: int, dt: float) -> None:
    current = 0.0
    if limb.torque[j]:
        most = dt * (limb.profile_ticks_per_s[j] or math.inf)
        limb.setpoint[j] += min(max(limb.goal[j] - limb.setpoint[j], -most), most)
        allowed = min(limb.goal_current_ma[j], _STALL_MA)
        current = _GAIN_MA_PER_TICK * (limb.setpoint[j] - limb.position[j])
        current = min(max(current, -allowed), allowed)
    else:
        limb.setpoint[j] = limb.position[j]
    span = limb.span_ticks[j]
    stiffness = _STIFFNESS_MA_PER_TICK * abs(span)
    limb.grip_ma[j] = stiffness * max(limb.flexion[j] - limb.obstacle[j], 0.0)
    resistance = limb.grip_ma[j] + stiffness * max(limb.flexion[j] - limb.palm[j], 0.0)
    force = current - math.copysign(resistance, span)
    speed = min(max(abs(force) - _FRICTION_MA, 0.0) / _DAMPING_MA_PER_TICK_PER_S, _FREE_TICKS_PER_S)
    limb.velocity[j], limb.current_ma[j] = math.copysign(speed, force), current
    limb.position[j] += limb.velocity[j] * dt
    limb.flexion[j] = (limb.position[j] - limb.open_ticks[j]) / span


@kernel
def _heat_servo(limb: LimbState, j: int, dt: float) -> None:
    watts = (limb.current_ma[j] / 1000) ** 2 * _WINDING_OHM
    settles_at = AMBIENT_C + watts * _THERMAL_C_PER_W
    limb.temperature_c[j] += (settles_at - limb.temperature_c[j]) * dt / _THERMAL_S
    overloaded = abs(limb.current_ma[j]) > _OVERLOAD_MA
    limb.overloaded_s[j] = limb.overloaded_s[j] + dt if overloaded else 0.0
    if limb.temperature_c[j] >= SHUTDOWN_C:
        limb.hardware_error[j] |= HardwareError.OVERHEATING.value
    if limb.overloaded_s[j] >= _OVERLOAD_S:
        limb.hardware_error[j] |= HardwareError.OVERLOAD.value
    if limb.hardware_error[j] and limb.torque[j]:
        limb.torque[j] = False
        limb.shutdowns += 1


@kernel
def _advance(limb: LimbState, seconds: float) -> None:
    steps = math.ceil(seconds / _LONGEST_STEP_S - 1e-6)
    gripping, contacts, strongest = 0, 0, 0.0
    for j in range(limb.joints):
        for _ in range(steps):
            _move_finger(limb, j, seconds / steps)
        _heat_servo(limb, j, seconds)
        gripping += limb.grip_ma[j] >= _GRIPPED_MA
        contacts += limb.obstacle[j] != _NOTHING
        strongest = max(strongest, limb.grip_ma[j])
    if limb.thing == Thing.PLACED and gripping >= min(2, contacts):
        limb.thing = Thing.HELD
    elif limb.thing == Thing.HELD and strongest < _SLIPS_MA:
        limb.thing = Thing.ABSENT
        limb.obstacle[:] = _NOTHING


class Limb:
    def __init__(self, board: Board) -> None:
        joints = board.joints.values()
        start = np.array(board.functions[0].open)
        open_ticks = np.array([joint.open_ticks for joint in joints])
        span_ticks = np.array([joint.span_ticks for joint in joints])
        self.state = LimbState.new(
            joints=len(joints),
            open_ticks=open_ticks,
            span_ticks=span_ticks,
            palm=[_PALM_AT if joint.flexes else _NOTHING for joint in joints],
            obstacle=[_NOTHING] * len(joints),
            supply_v=SUPPLY_V,
            flexion=start,
            position=open_ticks + start * span_ticks,
            temperature_c=[AMBIENT_C] * len(joints),
        )
        self.flexion: Floats = self.state.flexion[: len(joints)]
        """Each joint from 0, open, to 1, closed."""

    def advance(self, seconds: float) -> None:
        _advance(self.state, seconds)

    def place_object(self, contacts: dict[int, float]) -> None:
        """Put something where these joints meet it. It falls if it is gripped and then let go."""
        self.remove_object()
        self.state.thing = Thing.PLACED
        self.state.obstacle[list(contacts)] = list(contacts.values())

    def remove_object(self) -> None:
        self.state.thing = Thing.ABSENT
        self.state.obstacle[:] = _NOTHING

    @property
    def holds_object(self) -> bool:
        return self.state.thing == Thing.HELD
