"""Video files, a frame at a time, through PyAV."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..support.errors import UserError
from ..support.progress import note, progress
from .colour import BT709, HLG, PQ, UNSPECIFIED, to_srgb
from .formats.stored import check_size
from .images import upright

CONTAINERS = {".avi": "avi", ".m4v": "mp4", ".mkv": "matroska", ".mov": "mov", ".mp4": "mp4", ".webm": "webm"}
VIDEO_SUFFIXES = frozenset({*CONTAINERS, ".3gp", ".flv", ".m2ts", ".mpeg", ".mpg", ".mts", ".wmv"})
READERS = "asf,avi,flv,matroska,mov,mpeg,mpegts"  # and so no playlist, which would have FFmpeg open what it names
CURE = "video needs PyAV: run pip install av"
RGB, BT601, LIMITED, FULL = 0, 6, 1, 2  # ITU-T H.273's codes for two matrices, and FFmpeg's for the ranges
STANDARD_DEFINITION_ROWS = 576
# EXIF's orientation, by the signs of the display matrix's turning part.
ORIENTATIONS = {
    (-1, 0, 0, 1): 2, (-1, 0, 0, -1): 3, (1, 0, 0, -1): 4, (0, 1, 1, 0): 5, (0, 1, -1, 0): 6, (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}  # fmt: skip


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def has_pyav() -> bool:
    return find_spec("av") is not None


def check_container(suffix: str) -> None:
    if suffix.lower() not in CONTAINERS:
        raise UserError(f"cannot write a video as {suffix}: use {', '.join(CONTAINERS)}")


def read_frames(path: Path) -> Iterator[np.ndarray]:
    """Each frame as `read_image` would give it: upright RGB, and uint16 if the video has more than 8 bits."""
    with _open(path) as (source, stream, first):
        turn = ORIENTATIONS.get(tuple(np.sign(_display_matrix(first))[[0, 1, 3, 4]].tolist()), 1)
        for frame in _decode(path, source, stream):
            yield upright(_to_rgb(frame, first), turn)


def transcode(
    path: Path,
    target: Path,
    suffix: str,
    change: Callable[[np.ndarray, float], np.ndarray],
    *,
    crf: int = 17,
    metadata: bool = True,
) -> None:
    """Write the video with `change(frame, its time in seconds)` for each frame, in the container of this suffix.

    Sound and subtitles are copied. Timing, rotation, depth and colour tags are kept. `crf` is the encoder's loss.
    """
    check_container(suffix)
    with _open(path) as (source, stream, first):
        import av

        with av.open(target.absolute(), "w", CONTAINERS[suffix.lower()]) as result:
            encoder = _add_encoder(result, stream, first, crf)
            copies = _add_copies(result, source, suffix)
            if metadata:
                result.metadata.update(source.metadata)

            def copy(packet: Any) -> None:
                if packet.size and packet.stream.index in copies:
                    packet.stream = copies[packet.stream.index]
                    result.mux(packet)

            for frame in _decode(path, source, stream, copy):
                new = _from_rgb(change(_to_rgb(frame, first), frame.time), encoder.cctx, first)
                new.pts, new.duration, new.time_base = frame.pts, frame.duration, stream.time_base
                result.mux(encoder.encode(new))
            result.mux(encoder.encode())


@contextmanager
def _open(path: Path) -> Iterator[tuple[Any, Any, Any]]:
    """The container, its video stream, and the first frame, which alone tells its colours and rotation."""
    if not has_pyav():
        raise UserError(CURE)
    import av

    def start() -> Any:
        return av.open(path.absolute(), options={"format_whitelist": READERS, "protocol_whitelist": "file"})

    try:
        with start() as source:
            if stream := source.streams.best("video"):
                check_size(stream.cctx.width, stream.cctx.height)
            first = next(source.decode(stream), None) if stream else None
        if first is None:
            raise UserError(f"{path} holds no frames: replace or remove it")
        with start() as source:
            yield source, source.streams.best("video"), first
    except av.FFmpegError as error:
        if error.errno in (errno.ENOMEM, errno.ENOSPC, errno.EACCES, errno.EROFS):  # no fault of the file's
            raise
        raise UserError(f"{path} is damaged, or no video that can be read ({error.strerror}): convert it") from None


def _decode(path: Path, source: Any, stream: Any, other: Callable[[Any], None] = lambda _: None) -> Iterator[Any]:
    """The frames, with times that rise, as an encoder needs. The other streams' packets go to `other`."""
    counted, origin, last = source.format.name == "avi", None, None  # AVI has no times, only its packets' places
    with progress(path.name, stream.frames) as advance:
        for packet in source.demux():
            if packet.stream.index != stream.index:
                other(packet)
                continue
            for frame in packet.decode():
                stamp = (frame.dts if counted else frame.best_effort_timestamp) or 0
                origin = stamp if origin is None else origin
                if counted:
                    stamp -= origin
                frame.pts = last = stamp if last is None else max(stamp, last + 1)
                frame.time_base, end = stream.time_base, float((last + frame.duration) * stream.time_base)
                yield frame
                advance(1)
    if (stated := (source.duration or 0) / 1e6) > end + 1:
        note(f"{path} may have been cut short: its frames end at {end:.1f} of {stated:.1f} seconds.")


def _is_deep(frame: Any) -> bool:
    return frame.format.components[0].bits > 8


def _matrix(frame: Any) -> int:
    """Where the file does not say, players go by the size."""
    if frame.colorspace not in (RGB, UNSPECIFIED):
        return frame.colorspace
    return BT709 if frame.height > STANDARD_DEFINITION_ROWS else BT601


def _display_matrix(frame: Any) -> np.ndarray:
    found = frame.side_data.get("DISPLAYMATRIX")
    return np.frombuffer(bytes(found), np.int32) if found else np.zeros(9, np.int32)


def _exactly() -> Any:
    """The fast conversion is a level or so too dark, which is much of a dark frame."""
    from av.video.reformatter import Interpolation as Flag

    return Flag.BILINEAR | Flag.ACCURATE_RND | Flag.FULL_CHR_H_INT | Flag.FULL_CHR_H_INP


def _to_rgb(frame: Any, first: Any) -> np.ndarray:
    if not frame.format.is_rgb:
        frame.colorspace = _matrix(frame)
    pixels = frame.to_ndarray(
        format="rgb48le" if _is_deep(first) else "rgb24", width=first.width, height=first.height,
        src_color_range=frame.color_range, dst_color_range=FULL, interpolation=_exactly(),
    )  # fmt: skip
    hdr = first.color_trc in (PQ, HLG)
    return to_srgb(np.ascontiguousarray(pixels), cicp=(first.color_primaries, first.color_trc) if hdr else None)


def _from_rgb(pixels: np.ndarray, codec: Any, first: Any) -> Any:
    import av

    frame = av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.dtype == np.uint8 else "rgb48le")
    return frame.reformat(
        format=codec.pix_fmt, dst_colorspace=BT709 if codec.colorspace == BT709 else _matrix(first),
        src_color_range=FULL, dst_color_range=codec.color_range, interpolation=_exactly(),
    )  # fmt: skip


def _add_encoder(result: Any, stream: Any, first: Any, crf: int) -> Any:
    name, options = "libx264", {"crf": str(crf), "preset": "veryfast"}
    if result.format.name == "webm":
        name, options = "libvpx-vp9", {"crf": str(crf), "b": "0", "cpu-used": "4"}
    if result.format.name == "avi":  # it has no way to store frames out of order
        options["bf"] = "0"
    encoder = result.add_stream(name, stream.guessed_rate or stream.average_rate, options)
    codec = encoder.cctx
    codec.width, codec.height = first.width, first.height
    codec.time_base = encoder.time_base = stream.time_base
    halved = first.width % 2 == first.height % 2 == 0  # players take 4:2:0 for granted, but it needs even sides
    codec.pix_fmt = ("yuv420p" if halved else "yuv444p") + ("10le" if _is_deep(first) else "")
    codec.color_range = FULL if first.color_range == FULL else LIMITED
    tags = _matrix(first), first.color_primaries, first.color_trc
    codec.colorspace, codec.color_primaries, codec.color_trc = [BT709] * 3 if first.color_trc in (PQ, HLG) else tags
    if stream.sample_aspect_ratio:
        codec.sample_aspect_ratio = stream.sample_aspect_ratio
    if (matrix := _display_matrix(first)).any():
        encoder.set_display_matrix(matrix.tolist())
    return encoder


def _add_copies(result: Any, source: Any, suffix: str) -> dict[int, Any]:
    """A stream for each of sound or subtitles, by its place in the source."""
    copies = {}
    for stream in (*source.streams.audio, *source.streams.subtitles):
        try:
            copies[stream.index] = copy = result.add_stream_from_template(stream, opaque=True)
        except ValueError:
            raise UserError(f"its {stream.type} does not fit in a {suffix} file: write it as .mkv") from None
        copy.disposition = stream.disposition
        if stream.language:
            copy.metadata["language"] = stream.language
    return copies
