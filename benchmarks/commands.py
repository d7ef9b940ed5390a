"""Timing a whole command, start-up included."""

import subprocess
import sys
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} CPU-s {self.megabytes:6.0f} MB"


# A child's peak memory starts from its parent's, so a bare interpreter stands between us and the command.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(bool(status))
"""


def python(*words):
    """The cost of `python WORDS`, with memory as Linux counts it."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, words)]
    return Cost(*map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))


def toolkit(*words):
    """The cost of `toolkit WORDS`."""
    return python("-m", "lowlight", *words)
