"""NumPy files, in which SID, SMID and SDSD are passed around."""

from pathlib import Path

import numpy as np

from .stored import Stored, check_size, unsupported

# An array does not state its order of channels. These releases' folders hold OpenCV's, blue first.
BGR_FOLDERS = ("_np", "_sid2")


def decode(path: Path) -> Stored:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    released = any(folder.name.endswith(BGR_FOLDERS) for folder in path.absolute().parents[:3])
    if not released or array.dtype != np.uint8 or array.shape[2:] != (3,):
        raise unsupported("a NumPy array that is not an 8-bit frame in the folders of SID, SMID or SDSD")
    check_size(*array.shape[1::-1])
    return Stored(array[..., ::-1].copy())
