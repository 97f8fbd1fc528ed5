"""Virtual time, for code that sleeps."""

import time


class Clock:
    def __init__(self, monkeypatch):
        self.ns = 10**12
        self.oversleep_s = lambda: 0.0
        monkeypatch.setattr(time, "monotonic_ns", lambda: self.ns)
        monkeypatch.setattr(time, "monotonic", lambda: self.ns / 1e9)
        monkeypatch.setattr(time, "sleep", lambda seconds: self.work(seconds + self.oversleep_s()))

    def work(self, seconds):
        self.ns += round(seconds * 1e9)
