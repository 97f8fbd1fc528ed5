"""Checks that span several keys of a board."""

import re
from collections.abc import Mapping

from prehend.board import traffic
from prehend.board.converter import ADS1299_RATES_HZ, Converter
from prehend.board.fields import BadKey
from prehend.board.schema import Board
from prehend.capacity import MAX_FUNCTIONS, MAX_JOINTS, MAX_SAMPLES, MAX_SPEED_POINTS
from prehend.errors import choices_hint

_SPI_PINS = {"SPI CE1": 7, "SPI CE0": 8, "SPI MISO": 9, "SPI MOSI": 10, "SPI SCLK": 11}
_MAX_SPI_HZ_AT_3V3 = {"mcp3008": 1_350_000, "mcp3208": 1_000_000, "ads1299": 4_000_000}
_MIN_SPAN_TICKS = 100


def check_board(board: Board) -> None:
    _check_joints(board)
    _check_functions(board)
    _check_bus(board)
    _check_sampling(board)
    _check_sites(board)
    _check_limits(board)
    _check_learning(board)
    pins = {f"panel.{key}": pin for key, pin in vars(board.panel).items()}
    if board.adc.chip == "ads1299":
        pins["adc.ready_pin"] = board.adc.ready_pin
    _distinct(_SPI_PINS | pins)


def _require(holds: object, key: str, problem: str) -> None:
    if not holds:
        raise BadKey(key, problem)


def _below(key: str, value: float, other_key: str, other: float) -> None:
    _require(value < other, key, f"{value:g} must be below {other_key} ({other:g})")


def _distinct(values: Mapping[str, object]) -> None:
    users: dict[object, str] = {}
    for key, value in values.items():
        user = users.setdefault(value, key)
        _require(user == key, key, f"{value!r} is taken by {user}; choose another")


def _check_joints(board: Board) -> None:
    _require(1 <= len(board.joints) <= MAX_JOINTS, "joints", f"give 1 to {MAX_JOINTS} joints")
    _distinct({f"joints.{name}.id": joint.id for name, joint in board.joints.items()})
    for name, joint in board.joints.items():
        _require(
            abs(joint.span_ticks) >= _MIN_SPAN_TICKS,
            f"joints.{name}.closed_ticks",
            f"must be at least {_MIN_SPAN_TICKS} ticks from open_ticks",
        )


def _check_functions(board: Board) -> None:
    keyed = {f"grips.{name}": shape for name, shape in board.grips.items()}
    shapes = {**keyed, **{f"poses.{name}": pose for name, pose in (board.poses or {}).items()}}
    _distinct({key: key.partition(".")[2].casefold() for key in shapes})
    for key, shape in shapes.items():
        for part in sorted({"open", "closed"} & vars(shape).keys()):
            _require(
                len(getattr(shape, part)) == len(board.joints),
                f"{key}.{part}",
                f"give a position for each of {', '.join(board.joints)}",
            )
        _require(
            re.fullmatch(r"[.-]{1,5}", shape.vibration),
            f"{key}.vibration",
            'give one to five of . and -, such as ".-"',
        )
    for key, grip in keyed.items():
        for (name, joint), start, end in zip(
            board.joints.items(), grip.open, grip.closed, strict=True
        ):
            _require(start <= end, f"{key}.closed", f"{name} must be no less than in open")
            _require(
                joint.flexes or start == end,
                f"{key}.closed",
                f"{name} does not flex, so it must be the same as in open",
            )
    for cue in ("tone_hz", "vibration"):
        _distinct({f"{key}.{cue}": getattr(shape, cue) for key, shape in shapes.items()})
    order = list(board.shapes) if board.switching.order is None else board.switching.order
    for name in order:
        _require(
            name in board.shapes,
            "switching.order",
            f"{name!r} is no grip or pose; {choices_hint(name, board.shapes)}",
        )
    _require(
        1 <= len(set(order)) == len(order) <= MAX_FUNCTIONS,
        "switching.order",
        f"list 1 to {MAX_FUNCTIONS} grips and poses, each once",
    )


def _check_bus(board: Board) -> None:
    busy_s = traffic.bus_seconds_per_tick(board)
    problem = (
        f"at {board.loop.rate_hz} Hz and bus.baud = {board.bus.baud} the bus traffic "
        f"takes {busy_s * 1e3:.2f} ms, {busy_s / board.period_s:.0%} of the period"
    )
    fix = "Lower loop.rate_hz or bus.return_delay_us, or raise bus.baud"
    _require(
        busy_s <= traffic.MAX_BUS_SHARE * board.period_s,
        "loop.rate_hz",
        f"{problem}; at most {traffic.MAX_BUS_SHARE:.0%} is allowed. {fix}",
    )
    _require(
        busy_s + traffic.USB_LATENCY_S <= board.period_s,
        "loop.rate_hz",
        f"{problem}, and with 1 ms of USB latency the replies would miss the next tick. {fix}",
    )


def _check_sampling(board: Board) -> None:
    adc, emg = board.adc, board.emg
    most_hz = board.loop.rate_hz * MAX_SAMPLES // 2
    _require(emg.rate_hz <= most_hz, "emg.rate_hz", f"at most {most_hz} at this loop.rate_hz")
    fastest_hz = _MAX_SPI_HZ_AT_3V3[adc.chip]
    _require(adc.spi_hz <= fastest_hz, "adc.spi_hz", f"at most {fastest_hz} for the {adc.chip}")
    if adc.chip == "ads1299":
        rates = ", ".join(map(str, ADS1299_RATES_HZ))
        _require(emg.rate_hz in ADS1299_RATES_HZ, "emg.rate_hz", f"the ads1299 allows {rates}")
        _require(emg.signal == "raw", "emg.signal", "the ads1299 reads electrodes, so use raw")
    sample_bytes = 28 if adc.chip == "ads1299" else 3 * len(board.active_sites)
    slowest_hz = 2 * 8 * sample_bytes * emg.rate_hz
    _require(adc.spi_hz >= slowest_hz, "adc.spi_hz", f"at least {slowest_hz} at this emg.rate_hz")
    if emg.signal == "raw":
        _below("emg.high_pass_hz", emg.high_pass_hz, "emg.low_pass_hz", emg.low_pass_hz)
        _below("emg.low_pass_hz", emg.low_pass_hz, "half of emg.rate_hz", emg.rate_hz / 2)


def _check_learning(board: Board) -> None:
    learning, loop_hz = board.learning, board.loop.rate_hz
    _require(learning.rate_hz <= loop_hz, "learning.rate_hz", f"at most loop.rate_hz ({loop_hz})")
    # One error is applied along the whole trace, and the sum must not overshoot it.
    largest = 1 - learning.flexion_discount * learning.trace_decay
    _require(
        learning.flexion_step_size <= largest + 1e-9,
        "learning.flexion_step_size",
        f"at most {largest:.3g} with this horizon and trace_decay, or the weights could diverge",
    )


def _check_sites(board: Board) -> None:
    _require(
        board.switching.by != "third_muscle" or board.sites.switch,
        "sites.switch.channel",
        "missing, and switching.by = third_muscle needs it",
    )
    _distinct({f"sites.{name}.channel": site.channel for name, site in board.active_sites.items()})
    range_uv = Converter.of(board).range_uv
    for name, site in board.active_sites.items():
        key = f"sites.{name}.threshold_uv"
        _below(key, site.threshold_uv, "the ADC's range", range_uv * site.gain)
        if name == "switch":
            continue
        _below(key, site.threshold_uv, f"sites.{name}.full_uv", site.full_uv)
        if board.switching.by == "cocontraction":
            _below(key, site.threshold_uv, f"sites.{name}.cocontraction_uv", site.cocontraction_uv)
    speeds = board.control.speed_map
    _require(
        2 <= len(speeds) <= MAX_SPEED_POINTS and list(speeds) == sorted(speeds),
        "control.speed_map",
        f"give 2 to {MAX_SPEED_POINTS} speeds that never fall",
    )


def _check_limits(board: Board) -> None:
    limits, holding = board.limits, board.holding
    keep_ma = limits.keep_current_ma
    _below("holding.off_ma", holding.off_ma, "holding.on_ma", holding.on_ma)
    _below("holding.on_ma", holding.on_ma, "limits.keep_current_ma", keep_ma)
    _below("limits.warm_c", limits.warm_c, "limits.hot_c", limits.hot_c)
    least = {"joint_current_ma": keep_ma, "total_current_ma": keep_ma * len(board.joints)}
    for key, least_ma in least.items():
        _require(
            getattr(limits, key) >= least_ma,
            f"limits.{key}",
            f"at least {least_ma}, since each servo gets limits.keep_current_ma ({keep_ma})",
        )
