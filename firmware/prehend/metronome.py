"""Absolute deadlines on the monotonic clock, and the overrun policy.

Deadline n is start + n × period, so lateness never accumulates. Work starts within half a period
of its deadline or not at all: deadlines that were missed are skipped and never caught up, so a
stall is not followed by a burst. Callers see a skip as a gap in the numbers.
"""

import time


class Metronome:
    def __init__(self, rate_hz: int) -> None:
        self._rate_hz = rate_hz
        self.start_ns = time.monotonic_ns()
        self._beat = -1

    def deadline_ns(self, beat: int) -> int:
        return self.start_ns + beat * 1_000_000_000 // self._rate_hz

    def wait(self) -> int:
        """Sleep until the next deadline that can be kept, and return its number."""
        # One retry only: on a machine that always wakes late, a late beat is better than none.
        for _ in range(2):
            beat = max(self._beat + 1, self._nearest_beat())
            time.sleep(max(self.deadline_ns(beat) - time.monotonic_ns(), 0) / 1e9)
            if self._nearest_beat() <= beat:
                break
        self._beat = max(beat, self._nearest_beat())
        return self._beat

    def _nearest_beat(self) -> int:
        elapsed_ns = time.monotonic_ns() - self.start_ns
        return (elapsed_ns * self._rate_hz + 500_000_000) // 1_000_000_000
