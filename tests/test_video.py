import json
import sys
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from lowlight import enhance, load_dataset, read_image, write_image
from lowlight.data.linear import from_srgb, srgb
from lowlight.data.video import read_frames
from lowlight.ops.steadying import Steadier
from lowlight.synth import darken

COLOUR = (40, 12, 24)
WEIGHTS = {1: (0.2126, 0.0722), 6: (0.299, 0.114)}  # of red and blue in luma, by the matrix's code


def write_video(path, frames, *, stamps=None, sound="aac", turn=0, matrix=1, full=False, depth=8, **tags):
    """Lossless, and converted to YCbCr by the standard's formulas."""
    with av.open(str(path), "w") as file:
        file.metadata["location"] = "+51.5000-000.1000/"
        video = file.add_stream("libx264", 25, {"qp": "0", "preset": "ultrafast"})
        codec, form = video.cctx, "yuv444p" + "10le" * (depth == 10)
        (codec.height, codec.width), codec.pix_fmt = frames[0].shape[:2], form
        codec.colorspace, codec.color_range, codec.time_base = matrix, 1 + full, Fraction(1, 25)
        for name, value in tags.items():
            setattr(codec, name, value)
        if turn:
            video.set_display_rotation(turn)
        if sound:
            audio = file.add_stream(sound, 8000, layout="mono")
            wave = np.sin(np.arange(320 * len(frames)) / 3, dtype=np.float32)[None]
            samples = av.AudioFrame.from_ndarray(wave, "flt", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            file.mux(audio.encode(samples) + audio.encode())
        red, blue = WEIGHTS[matrix]
        for stamp, image in zip(stamps or range(len(frames)), frames, strict=True):
            r, g, b = image.transpose(2, 0, 1) / 255
            y = red * r + (1 - red - blue) * g + blue * b
            chroma = [128 + (255 if full else 224) * (x - y) / (2 - 2 * k) for x, k in ((b, blue), (r, red))]
            planes = np.rint(np.array([255 * y if full else 16 + 219 * y, *chroma]) * 2 ** (depth - 8))
            frame = av.VideoFrame(codec.width, codec.height, form)
            for plane, values in zip(frame.planes, planes.astype("u1" if depth == 8 else "<u2"), strict=True):
                plane.update(np.pad(values, ((0, 0), (0, plane.line_size // values.itemsize - codec.width))))
            frame.pts, frame.colorspace, frame.color_range = stamp, matrix, 1 + full
            file.mux(video.encode(frame))
        file.mux(video.encode())


def describe(path):
    with av.open(str(path)) as file:
        packets = [packet for packet in file.demux(audio=0) if packet.size]
        sound = float(packets[0].pts * packets[0].time_base), b"".join(map(bytes, packets))
    with av.open(str(path)) as file:
        frames = list(file.decode(video=0))
        tags = ("width", "height", "rotation", "colorspace", "color_range", "color_primaries", "color_trc")
        return {tag: getattr(frames[0], tag) for tag in tags} | {
            "bits": frames[0].format.components[0].bits,
            "times": [frame.time for frame in frames],
            "aspect": file.streams.video[0].sample_aspect_ratio,
            "sound": sound,
            "place": {name.lower(): value for name, value in file.metadata.items()}.get("location"),
        }


def flat(count=3, size=(32, 48)):
    return [np.full((*size, 3), COLOUR, np.uint8)] * count


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"turn": 90, "stamps": [0, 1, 5], "sample_aspect_ratio": Fraction(4, 3)}),
        ("a.MOV", {"matrix": 6, "full": True, "color_primaries": 6, "color_trc": 6}),
        ("a.mkv", {"depth": 10, "sound": "flac", "stamps": [2, 3, 9]}),
        ("a.avi", {"sound": "pcm_s16le", "matrix": 6}),
    ],
)
@pytest.mark.parametrize("size", [(32, 48), (31, 45)])
def test_only_the_frames_change(toolkit, name, options, size):
    write_video(name, flat(size=size), **options)
    assert toolkit("enhance", name, "--out", "out", "--method", "input").out == "out: 1 written\n"
    assert describe(f"out/{name}") == describe(name)
    for path in Path(name), Path("out", name):
        for frame in read_frames(path):
            np.testing.assert_allclose(frame.mean((0, 1)) / (257 if "depth" in options else 1), COLOUR, atol=1.5)


def test_frames_are_read_upright(views):
    for quarters in 1, 2, 3:
        write_video("a.mp4", [views[0][:64]], turn=90 * quarters, full=True)
        (frame,) = read_frames(Path("a.mp4"))
        assert np.abs(frame - np.rot90(views[0][:64], quarters).astype(int)).max() <= 2


def test_hdr_becomes_srgb_with_reference_white_as_white(toolkit):
    write_video("a.mp4", [np.full((32, 32, 3), 0.75 * 255)], depth=10, color_primaries=9, color_trc=18)
    toolkit("enhance", "a.mp4", "--out", "b.mp4", "--method", "input")
    assert describe("b.mp4")["color_trc"] == 1 and next(read_frames(Path("b.mp4"))).min() > 0.98 * 65535


def test_reruns_and_mistakes(toolkit):
    Path("in").mkdir()
    write_video("in/a.mp4", flat())
    write_video("in/b.mts", flat(), sound=None)
    write_image("in/a.jpg", flat()[0])
    Path("in/c.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    command = "enhance", "in", "--out", "out", "--method", "ii", "--strip"
    assert toolkit(*command).refused("c.mp4", "damaged")
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.mp4", "a.png", "b.mkv"]
    assert describe("out/a.mp4")["place"] is None
    assert "3 up to date" in toolkit(*command).out
    one = "enhance", "in/a.mp4", "--method", "ii", "--out"
    assert toolkit(*one, "in/a.mp4", "--force").refused("input")
    assert toolkit(*one, "in/c.mp4").refused("--force")
    assert toolkit(*one, "a.png").refused("cannot write a video")
    assert toolkit(*one, "a.webm").refused("audio", ".mkv") and not list(Path().glob("*a.webm"))
    assert toolkit("enhance", "in/b.mts", "--method", "ii", "--out", "b.webm").status == 0
    assert len(list(read_frames(Path("b.webm")))) == 3


def test_a_video_that_was_cut_short_is_named(toolkit):
    write_video("a.mkv", [np.random.default_rng(n).integers(60, size=(16, 16, 3)) for n in range(100)])
    Path("b.mkv").write_bytes((content := Path("a.mkv").read_bytes())[: len(content) // 2])
    errors = toolkit("enhance", "a.mkv", "b.mkv", "--out", "out", "--method", "input").err
    _device, line = errors.splitlines()
    assert line.startswith("b.mkv may have been cut short")


def test_without_pyav(toolkit, monkeypatch):
    write_image("in/a.png", flat()[0])
    write_video("in/b.mp4", flat())
    monkeypatch.setitem(sys.modules, "av", None)
    for command in "enhance", "darken":
        assert toolkit(command, "in/b.mp4", "--out", "out").refused("pip install av")
    done = toolkit("enhance", "in", "--out", "out", "--method", "ii")
    assert done.status == 0 and "Passed over 1 videos" in done.err


def test_memory_does_not_grow_with_the_length(toolkit):
    peaks = []
    for count in 3, 3, 40:
        write_video("a.mp4", flat(count, (128, 192)))
        tracemalloc.start()
        toolkit("enhance", "a.mp4", "--out", "b.mp4", "--method", "input", "--force")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 5 * flat(1, (128, 192))[0].nbytes


def lit(scene, stops, seed=0):
    shown = 255 * srgb(from_srgb(scene / 255) * 2.0**stops)
    return np.random.default_rng(seed).normal(shown, 1).clip(0, 255).round().astype(np.uint8)


def steadied(frames, method):
    steady = Steadier()
    return [steady(frame, method(frame / np.float32(255), n), n / 25) for n, frame in enumerate(frames)]


def metered(frame, _):
    return (frame * 0.35 / frame.mean()).clip(0, 1)


def test_a_method_that_flickers_in_tone_and_colour_is_steadied(views):
    def erratic(frame, number):
        return frame ** np.random.default_rng(number).uniform(0.35, 0.65, 3).astype(np.float32)

    frames = [np.roll(lit(views[0], -4, n), 3 * n, 1) for n in range(30)]
    steps = []
    for results in [255 * erratic(frame / 255, n) for n, frame in enumerate(frames)], steadied(frames, erratic):
        still = [cv2.blur(np.roll(result, -3 * n, 1).astype(float), (9, 9)) for n, result in enumerate(results)]
        steps.append(np.abs(np.diff(still, axis=0)).mean())
    assert steps[1] < steps[0] / 10


def test_a_steady_method_is_left_as_it_is(views):
    frames = [lit(np.roll(views[2], 2 * n, 0)[:60], -4 + n / 15, n) for n in range(30)]
    for frame, result in zip(frames, steadied(frames, lambda x, _: np.sqrt(x)), strict=True):
        assert np.abs(result - 255 * np.sqrt(frame / 255)).mean() < 1.5


def test_a_change_of_light_shows_and_a_cut_starts_afresh(views):
    frames = [lit(views[0], -5)] * 3 + [lit(views[0], -4)] * 100 + [lit(views[4], -2), lit(views[4], -7)]
    results = steadied(frames, metered)
    means = [result.mean() for result in results]
    assert means[3] > 1.3 * means[2] and means[102] == pytest.approx(means[2], rel=0.02)
    assert np.abs(results[103] - 255 * metered(frames[103] / 255, 0)).max() < 1
    assert 0.4 * means[103] < means[104] < 0.9 * means[103]


def test_dawn_does_not_flicker_as_the_light_rises(toolkit, views):
    frames = [lit(views[4], stops, n) for n, stops in enumerate(np.linspace(-3, 0, 31))]
    write_video("a.mkv", frames, full=True)
    for number, frame in enumerate(frames):
        write_image(f"frames/{number}.png", frame)
    assert toolkit("enhance", "a.mkv", "frames", "--out", "out", "--sequence").out == "out: 32 written\n"
    for results in list(read_frames(Path("out/a.mkv"))), [read_image(f"out/{n}.png") for n in range(31)]:
        means = np.mean(results, (1, 2, 3))
        assert means[0] == pytest.approx(enhance(frames[0]).mean(), abs=3) and np.abs(np.diff(means)).max() < 5
    Path("frames/0.png").unlink()  # each frame depends on those before it
    assert toolkit("enhance", "a.mkv", "frames", "--out", "out", "--sequence").out == "out: 30 written, 1 up to date\n"


def test_a_sequence_keeps_its_exposure_and_fixed_pattern(toolkit):
    grey = np.full((64, 64, 3), 128, np.uint8)
    for name in (f"{clip}/{number}" for clip in "ab" for number in range(4)):
        write_image(f"frames/{name}.png", grey)
    assert toolkit("darken", "frames", "--out", "pairs", "--sequence").status == 0
    clips = np.array([[read_image(f"pairs/low/{clip}/{n}.png") for n in range(4)] for clip in "ab"])
    means = clips.mean((2, 3, 4))
    assert means.std(1).max() < 0.5 < abs(means[0, 0] - means[1, 0])
    assert len({frame.tobytes() for clip in clips for frame in clip}) == 8

    sensor = {"crf": "gamma:1", "t": 1, "sigma_s": 0, "sigma_c": 0.02, "fixed_pattern": 1}
    options = [word for name, value in sensor.items() for word in (f"--{name.replace('_', '-')}", value)]
    toolkit("darken", "frames/a", "--out", "fixed", "--sequence", *options)
    written = [read_image(f"fixed/low/{n}.png") for n in range(2)]
    for frames in written, darken(np.stack([grey] * 2), sequence=True, seed=0, **sensor):
        assert np.corrcoef(np.reshape(frames, (2, -1)))[0, 1] == pytest.approx(0.5, abs=0.1)


def test_darken_takes_video(toolkit, views):
    Path("day").mkdir()
    write_video("day/a.mp4", [views[0][:64]] * 3, turn=90)
    for _ in range(2):
        assert "3 pairs" in toolkit("darken", "day", "--out", "pairs", "--sequence", "--exposure", 0.05).out
    pairs = list(load_dataset("pairs"))
    assert [pair["low"].shape for pair in pairs] == [(96, 64, 3)] * 3 and (pairs[0]["low"] != pairs[1]["low"]).any()
    assert len({json.loads(path.read_text())["sigma_s"] for path in Path("pairs/settings/a").iterdir()}) == 1
    assert toolkit("darken", "day/a.mp4", "--out", "night.mp4", "--exposure", 0.05).status == 0
    assert toolkit("darken", "day", "--out", "night", "--mirror", "--exposure", 0.05).status == 0
    for path in "night.mp4", "night/a.mp4":
        assert describe(path) == describe("day/a.mp4")
        np.testing.assert_allclose([x.mean() for x in read_frames(Path(path))], pairs[0]["low"].mean(), atol=1.5)
