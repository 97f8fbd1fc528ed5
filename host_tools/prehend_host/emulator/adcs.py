"""The ADCs as their SPI pins behave. One `transfer` is one lowering of chip select."""

import math
from collections.abc import Callable
from typing import NamedTuple


class Pins(NamedTuple):
    volts: list[float]
    """On each of the eight inputs."""
    lead_off: int = 0
    unplugged: bool = False


PinsAt = Callable[[float], Pins]


class Mcp3x08:
    """Clocked a bit at a time, as in the data sheets' timing diagrams."""

    def __init__(self, bits: int, reference_v: float, pins_at: PinsAt) -> None:
        self._bits, self._reference_v, self._pins_at = bits, reference_v, pins_at
        self._max_hz = 1_350_000 if bits == 10 else 1_000_000
        self.floating_level = 1
        """What the host reads while nothing drives MISO."""

    def transfer(self, sent: bytes, mode: int, speed_hz: int, now: float) -> bytes:
        pins, size = self._pins_at(now), 8 * len(sent)
        clocked = f"{int.from_bytes(sent):0{size}b}"
        start = clocked.find("1")
        answer = ""
        heard = not pins.unplugged and mode in (0, 3) and speed_hz <= self._max_hz
        if heard and 0 <= start <= size - 5:
            channel = int(clocked[start + 2 : start + 5], 2)
            volts = pins.volts[channel]
            if clocked[start + 1] == "0":
                volts -= pins.volts[channel ^ 1]
            code = min(
                max(math.floor(volts / self._reference_v * 2**self._bits), 0), 2**self._bits - 1
            )
            result = f"{code:0{self._bits}b}"
            # A sampling clock, the null bit, the result, the result again LSB first, then zeros.
            answer = str(self.floating_level) * (start + 6) + "0" + result + result[-2::-1]
        padding = "0" if answer else str(self.floating_level)
        return int(answer.ljust(size, padding)[:size], 2).to_bytes(len(sent))


class Ads1299:
    _RESET_VALUES = bytes([0x3E, 0x96, 0xC0, 0x60, 0x00, *[0x61] * 8, *[0] * 7, 0x0F, 0, 0, 0])
    _GAINS = (1, 2, 4, 6, 8, 12, 24, 24)
    _READ_ONLY = (0x00, 0x12, 0x13)

    def __init__(self, pins_at: PinsAt, clock_error: float = 0.003) -> None:
        """`clock_error` is how fast its oscillator runs: up to 0.025 either way."""
        self._pins_at, self._clock_error = pins_at, clock_error
        self._reset()

    def _reset(self) -> None:
        self.registers = bytearray(self._RESET_VALUES)
        self._streaming = True
        self._started_at: float | None = None
        self._last_read = 0

    def _conversions(self, now: float) -> int:
        """How many have ended. The filter takes four periods to settle before the first."""
        if self._started_at is None:
            return 0
        return max(math.floor((now - self._started_at) / self._period_s()) - 3, 0)

    def _period_s(self) -> float:
        return (1 << (self.registers[1] & 7)) / 16000 / (1 + self._clock_error)

    def drdy(self, now: float) -> int:
        if self._pins_at(now).unplugged:
            self._reset()
        return int(self._conversions(now) <= self._last_read)

    def transfer(self, sent: bytes, mode: int, speed_hz: int, now: float) -> bytes:
        if self._pins_at(now).unplugged or mode != 1 or speed_hz > 4_000_000:
            return bytes(len(sent))
        answer = bytearray(self._frame(now) if self._streaming else b"").ljust(len(sent), b"\0")
        self._last_read = self._conversions(now)
        at = 0
        while at < len(sent):
            command, at = sent[at], at + 1
            if command & 0xE0 in (0x20, 0x40) and at < len(sent):
                count, at = sent[at] + 1, at + 1
                if not self._streaming:
                    self._access(command, sent[at : at + count], answer, at)
                at += count
            elif command == 0x12 and not self._streaming:
                answer[at : at + 27] = self._frame(now)
            elif command == 0x06:
                self._reset()
            elif command in (0x08, 0x0A):
                self._started_at, self._last_read = now if command == 0x08 else None, 0
            elif command in (0x10, 0x11):
                self._streaming = command == 0x10
        return bytes(answer[: len(sent)])

    def _access(self, command: int, values: bytes, answer: bytearray, at: int) -> None:
        addresses = range(command & 0x1F, len(self.registers))
        for n, (address, value) in enumerate(zip(addresses, values, strict=False)):
            if command & 0x20:
                answer[at + n] = self.registers[address]
            elif address not in self._READ_ONLY:
                self.registers[address] = value

    def _frame(self, now: float) -> bytes:
        if self._started_at is None:
            return b"\xc0" + bytes(26)
        pins = self._pins_at(self._started_at + (self._conversions(now) + 3) * self._period_s())
        sensed = pins.lead_off & self.registers[0x0F] if self.registers[0x17] & 0x02 else 0
        frame = (0xC00000 | sensed << 12).to_bytes(3)
        for volts, setting in zip(pins.volts, self.registers[0x05:0x0D], strict=True):
            live = self.registers[3] & 0x80 and setting & 0x87 == 0
            code = round(volts * self._GAINS[setting >> 4 & 7] / 4.5 * 2**23) if live else 0
            frame += min(max(code, -(2**23)), 2**23 - 1).to_bytes(3, signed=True)
        return frame
