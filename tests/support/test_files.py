from pathlib import Path

import pytest

from lowlight.support.files import atomic_path, write_text


def test_a_failed_write_leaves_the_old_file_and_no_litter():
    write_text(Path("a/b.txt"), "old")
    with pytest.raises(KeyboardInterrupt), atomic_path(Path("a/b.txt")) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in Path("a").iterdir()] == [("b.txt", "old")]
