"""Flicker and memory of `toolkit enhance` on video. Linux only.

The clip is 320×180 at 25 frames a second. Each of its shots pans over a sample photo for four seconds, while the light
rises by three stops. Flicker is the second difference in time of a frame's mean level, within shots: a steady rise has
none.

Usage: python benchmarks/video.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

import lowlight
from lowlight.data.catalogue import sample_photos
from lowlight.data.video import read_frames

SHOT, SHORT, LONG = 100, 500, 3000  # frames
CAMERA = {"crf": "srgb", "t": 1, "sigma_s": 0.01, "sigma_c": 0.0005}


def write_clip(path, count):
    photos = [cv2.resize(lowlight.read_image(one), (420, 280), interpolation=cv2.INTER_AREA) for one in sample_photos()]
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 25, {"crf": "15", "preset": "ultrafast"}, width=320, height=180)
        for number in range(count):
            shot, n = divmod(number, SHOT)
            view, stops = photos[shot % 5][n : n + 180, n : n + 320], 3 * n / SHOT - (3, 6)[shot % 2]
            frame = lowlight.synth.darken(view, exposure=2**stops, seed=number, **CAMERA)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        file.mux(stream.encode())


def flicker(name, frames):
    means = np.reshape([frame.mean() for frame in frames], (-1, SHOT))
    jerks, steps = np.diff(means, 2), np.abs(np.diff(means))
    print(f"{name:18}flicker {np.sqrt(np.square(jerks).mean()):.2f} levels RMS, largest step {steps.max():.1f}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        for count in LONG, SHORT:
            clip, result = Path(folder, f"{count}.mp4"), Path(folder, f"{count}-bright.mp4")
            write_clip(clip, count)
            command = subprocess.Popen([sys.executable, "-m", "lowlight", "enhance", clip, "--out", result])
            usage = os.wait4(command.pid, 0)[2]
            print(f"{count} frames: {usage.ru_utime + usage.ru_stime:.0f} CPU-seconds, {usage.ru_maxrss // 1024} MB")
        flicker("input", read_frames(clip))
        flicker("frame by frame", map(lowlight.enhance, read_frames(clip)))
        flicker("toolkit enhance", read_frames(result))


if __name__ == "__main__":
    main()
