"""Runs `on_device.py` in a process of its own, where a simulated GPU stands in for CUDA."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

HERE = Path(__file__).parent
REAL_DATA = os.environ.get("LOWLIGHT_DATA", "")


@pytest.mark.skipif(not torch.backends.cuda.is_built(), reason="needs the CUDA build of torch")
@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a real GPU")
@pytest.mark.parametrize("part", ["train", "not train"])
def test_on_a_simulated_gpu(part, tmp_path):
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "LOWLIGHT_DATA": REAL_DATA}
    plugins = ["-p", "simulated_cuda", "-p", "no:cacheprovider", "-n", "0"]
    command = [sys.executable, "-m", "pytest", "-q", *plugins, f"--basetemp={tmp_path}", "-k", part]
    done = subprocess.run(
        [*command, HERE / "on_device.py"], cwd=HERE.parents[1], env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
