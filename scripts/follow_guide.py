"""Do what the guide says, in order: write its files, and run its `sh` blocks with the `toolkit` that is on the PATH.

Usage: python scripts/follow_guide.py FOLDER
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

folder = Path(sys.argv[1])
folder.mkdir()
for page in re.findall(r"guide/\S+\.md", (ROOT / "mkdocs.yml").read_text("utf-8")):
    text = (ROOT / "docs" / page).read_text("utf-8")
    for name, code in re.findall(r"^```py\n# (\S+)\n(.*?)^```", text, re.M | re.S):
        (folder / name).write_text(code, "utf-8")
    for commands in re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S):
        subprocess.run(["bash", "-exc", commands], cwd=folder, check=True)
