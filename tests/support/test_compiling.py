import subprocess
import sys
from pathlib import Path

HEAD = "from lowlight.support.compiling import compiled\n"


def test_an_edit_to_a_file_that_a_kernel_calls_is_compiled():
    Path("kernel.py").write_text(f"{HEAD}from stage import gain\n@compiled\ndef run(x):\n    return gain() * x\n")
    for gain in 2, 30:
        Path("stage.py").write_text(f"{HEAD}@compiled\ndef gain():\n    return {gain}\n")
        printed = subprocess.check_output([sys.executable, "-c", "import kernel; print(kernel.run(1))"])
        assert int(printed) == gain
    assert list(Path().rglob("kernel.run*.nbc"))
