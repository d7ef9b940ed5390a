import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from lowlight.cli import main

os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # as the command does

REAL_DATA = Path(os.environ["LOWLIGHT_DATA"]).resolve() if os.environ.get("LOWLIGHT_DATA") else None


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in its own folder, with an empty data home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOWLIGHT_DATA", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def data_home(isolated, monkeypatch):
    """`data_home("lol", "dorf")` switches to the real data home, or skips the test if it lacks one of them."""

    def use(*needed):
        for name in needed:
            if REAL_DATA is None or not (REAL_DATA / name).exists():
                pytest.skip(f"needs {name} in $LOWLIGHT_DATA")
        monkeypatch.setenv("LOWLIGHT_DATA", str(REAL_DATA))
        return REAL_DATA

    return use


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Whether it ended with status 2 and a last line that holds all the words."""
        last = self.err.strip().splitlines()[-1]
        return self.status == 2 and last.startswith("error: ") and all(word in last for word in words)


@pytest.fixture
def toolkit(capsys):
    """`toolkit("synth", "--n", 100)` runs the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
