"""What an ADC driver delivers."""

from typing import NamedTuple, Protocol


class Sample(NamedTuple):
    number: int
    """Sample periods since the start. No chip has a buffer, so a gap here is samples lost."""
    counts: list[int]
    lead_off: int = 0


class Adc(Protocol):
    def read(self) -> Sample | None:
        """Wait for the next sample. None, within a second, if the chip does not answer."""
