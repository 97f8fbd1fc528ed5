"""ADS1299. It converts on its own clock, and pulls DRDY low when a sample is ready."""

import time

from prehend.board import Board
from prehend.drivers.pi import open_gpio, open_spi
from prehend.drivers.sample import Sample

_RESET, _START, _SDATAC, _RDATA, _RREG, _WREG = 0x06, 0x08, 0x11, 0x12, 0x20, 0x40
_ID, _CONFIG1, _CONFIG3, _CH1SET = 0x00, 0x01, 0x03, 0x05
_BIAS_SENSP, _BIAS_SENSN, _LOFF_SENSP, _LOFF_SENSN, _CONFIG4 = 0x0D, 0x0E, 0x0F, 0x10, 0x17
_CHANNELS_BY_ID = {0x1C: 4, 0x1D: 6, 0x1E: 8}
_GAINS = (1, 2, 4, 6, 8, 12, 24)
_REFERENCE_AND_BIAS_ON = 0xEC
_BIAS_STATUS_BIT = 0x01
_CHANNEL_OFF = 0x81
_LEAD_OFF_COMPARATORS_ON = 0x02
_FRAME_BYTES = 27
_STATUS_MARK = 0b1100
_POWER_UP_S, _RESET_S, _REFERENCE_SETTLES_S = 0.13, 0.001, 0.15
_GIVE_UP_S = 0.1
_CS_HOLD_US = 2


class Ads1299:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._spi = open_spi(board.adc, mode=1)
        # Polled: RPi.GPIO's edge detection fails on Linux 6.6 and later.
        self._gpio = open_gpio()
        self._gpio.setup(board.adc.ready_pin, self._gpio.IN, pull_up_down=self._gpio.PUD_UP)
        self._channels = [site.channel for site in board.active_sites.values()]
        self._period_s = 1 / board.emg.rate_hz
        self._running = False
        self._number = -1
        self._converted_at = time.monotonic()

    def read(self) -> Sample | None:
        self._running = self._running or self._start()
        self._running = self._running and self._await_conversion()
        if not self._running:
            return None
        # Unlike streaming, RDATA is not corrupted by a conversion that ends during the read.
        frame = self._transfer([_RDATA] + [0] * _FRAME_BYTES)[1:]
        status = int.from_bytes(frame[:3])
        if status >> 20 != _STATUS_MARK:
            self._running = False
            return None
        off = status >> 12 | status >> 4
        return Sample(
            self._number,
            [int.from_bytes(frame[3 * n + 3 : 3 * n + 6], signed=True) for n in self._channels],
            sum((off >> channel & 1) << site for site, channel in enumerate(self._channels)),
        )

    def _await_conversion(self) -> bool:
        """Poll DRDY, keeping track of the chip's clock so that missed conversions are counted."""
        period_s = self._period_s
        time.sleep(max(self._converted_at + 0.8 * period_s - time.monotonic(), 0))
        began = not_ready_at = time.monotonic()
        waited = False
        while self._gpio.input(self._board.adc.ready_pin):
            not_ready_at, waited = time.monotonic(), True
            if not_ready_at - began > _GIVE_UP_S:
                return False
            time.sleep(period_s / 8)
        now = time.monotonic()
        periods = max(1, int((now - self._converted_at) / period_s + 0.1))
        expected = self._converted_at + periods * period_s
        self._converted_at = min(max(expected, not_ready_at) if waited else expected, now)
        self._number += periods
        return True

    def _start(self) -> bool:
        time.sleep(_POWER_UP_S)
        self._transfer([_RESET])
        time.sleep(_RESET_S)
        self._transfer([_SDATAC])  # It wakes up streaming, deaf to register access.
        inputs = _CHANNELS_BY_ID.get(self._register(_ID) & 0x1F, 0)
        if inputs <= max(self._channels):
            return False
        used = sum(1 << channel for channel in self._channels)
        gain = _GAINS.index(self._board.adc.pga_gain) << 4
        wanted = {
            _CONFIG3: _REFERENCE_AND_BIAS_ON,
            _CONFIG1: 0x90 | (16000 // self._board.emg.rate_hz).bit_length() - 1,
            **{_CH1SET + n: gain if used >> n & 1 else _CHANNEL_OFF for n in range(inputs)},
            **dict.fromkeys((_BIAS_SENSP, _BIAS_SENSN, _LOFF_SENSP, _LOFF_SENSN), used),
            _CONFIG4: _LEAD_OFF_COMPARATORS_ON,
        }
        for address, value in wanted.items():
            self._transfer([_WREG | address, 0, value])
        time.sleep(_REFERENCE_SETTLES_S)
        found = {address: self._register(address) for address in wanted}
        found[_CONFIG3] &= ~_BIAS_STATUS_BIT
        if found != wanted:
            return False
        self._transfer([_START])
        if self._number < 0:
            self._converted_at = time.monotonic()
        return True

    def _register(self, address: int) -> int:
        return self._transfer([_RREG | address, 0, 0])[2]

    def _transfer(self, sent: list[int]) -> bytes:
        return bytes(self._spi.xfer2(sent, self._board.adc.spi_hz, _CS_HOLD_US))
