"""A cheap kernel for testing the driver: each draw depends on every earlier one."""

import os
import time
from pathlib import Path

import numpy as np


class Wandering:
    def __init__(self, size=200, pause=0.0, log=None):
        self.size, self.pause, self.log = size, pause, log
        self.restores = 0

    def __setstate__(self, state):
        self.__dict__.update(state)
        self.note("arrived")

    def note(self, event):
        if self.log:
            with Path(self.log).open("a") as file:
                file.write(f"{event} {os.getpid()}\n")

    def init(self, rng, chain):
        return rng.integers(3 + chain, size=self.size)

    def step(self, rng, state, sweep):
        time.sleep(self.pause)
        self.note("stepped")
        state[rng.integers(self.size, size=5)] = rng.integers(12)
        return state, {"log_joint": float(state @ np.arange(self.size))}

    def labels(self, state):
        return state

    def snapshot(self, state):
        return {"labels": state}

    def restore(self, snapshot):
        self.restores += 1
        return snapshot["labels"]


def assert_same_draws(first, second):
    assert first.num_warmup == second.num_warmup
    np.testing.assert_equal(first.trace, second.trace)
    np.testing.assert_array_equal(first.kept_sweeps, second.kept_sweeps)
    np.testing.assert_array_equal(first.partitions, second.partitions)
