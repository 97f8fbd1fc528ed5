"""What one tick puts on the servo bus. The driver is tested never to exceed it."""

import math

from prehend.board.schema import Board

MAX_BUS_SHARE = 0.7
USB_LATENCY_S = 0.001

MOTION_BYTES = 10
"""Current, velocity and position, read from every servo on every tick."""
HEALTH_BYTES = 83
"""Torque Enable to Temperature, read from the servos in turn."""
MAX_SETUP_BYTES = 12
HEALTH_PERIOD_S = 0.04


def health_reads_per_tick(board: Board) -> int:
    return math.ceil(len(board.joints) * board.period_s / HEALTH_PERIOD_S)


def bus_seconds_per_tick(board: Board) -> float:
    servos = len(board.joints)
    writes = (14 + servos * 5) + (14 + servos * 3) + (15 + MAX_SETUP_BYTES)
    request = 10 + servos * 5
    replies = servos * (11 + MOTION_BYTES)
    replies += health_reads_per_tick(board) * (HEALTH_BYTES - MOTION_BYTES)
    wire_s = (writes + request + replies) * 10 / board.bus.baud
    return wire_s + servos * board.bus.return_delay_us * 1e-6
