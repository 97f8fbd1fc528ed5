"""MCP3008 and MCP3208. They convert when asked, so our clock is the sample clock."""

from prehend.board import Board
from prehend.board.converter import MCP_BITS
from prehend.drivers.pi import open_spi
from prehend.drivers.sample import Sample
from prehend.metronome import Metronome

_START_SINGLE_ENDED = 0b11000


class Mcp3x08:
    def __init__(self, board: Board) -> None:
        self._spi = open_spi(board.adc, mode=0)
        self._bits = MCP_BITS[board.adc.chip]
        self._rests_at_zero = board.emg.signal == "envelope"
        # After the request come a sampling clock and a null bit; the result then ends the word.
        self._requests = [
            ((_START_SINGLE_ENDED | site.channel) << self._bits + 2).to_bytes(3)
            for site in board.active_sites.values()
        ]
        self._metronome = Metronome(board.emg.rate_hz)

    def read(self) -> Sample | None:
        number = self._metronome.wait()
        counts = []
        for request in self._requests:
            # A call a channel, as CS must rise between them; a new list, as xfer2 overwrites it.
            word = int.from_bytes(self._spi.xfer2(list(request)))
            if word >> self._bits & 1:
                return None  # No null bit: MISO floats high.
            counts.append(word & (1 << self._bits) - 1)
        if not any(counts) and not self._rests_at_zero:
            return None  # MISO floats low.
        return Sample(number, counts)
