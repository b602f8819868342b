"""A clock for modules that wait: sleeping moves it on, and takes no time."""


class Clock:
    def __init__(self, monkeypatch, *modules):
        self.now = 1_800_000_000.0
        for module in modules:
            monkeypatch.setattr(module, "time", self)

    def time(self):
        return self.now

    monotonic = time

    def sleep(self, seconds):
        self.now += seconds
