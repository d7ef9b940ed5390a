"""The synthesis engine: clean tiles in, dark noisy patches out. `rendering.py` prepares the arguments.

`curves` holds each curve's inverse, its response, and that response as levels. `outputs` holds `low`, `clean`, `sigma`,
`dark`, `raw` (with and without noise) and `frames`, of which the last three may be empty. `demosaiced`, if not empty,
replaces our demosaic.
"""

import math

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy import uint64 as u64

from ...support.compiling import compiled, copy_items
from . import jpeg, noise, optics, processing, resizing, sensor
from .planes import HALF, ONE, ZERO, crop, inline, mix_colours, stage, white_of
from .tiles import Layout

Arrays = tuple[np.ndarray, ...]


@inline
def _through_optics(
    tile: np.ndarray,
    headroom: np.ndarray,
    p: np.void,
    inverse: np.ndarray,
    shape: tuple[int, int],
    work: Arrays,
) -> None:
    """The light at the sensor before exposure, into `scene`."""
    scene, wide, spare, table = work
    soft, moved, glaring = optics.radii(p["softness"], p["motion_blur"], p["glare"], p["glare_radius"])
    radius = soft + moved + glaring
    rows, stride = shape[0] + 2 * radius, shape[1] + 2 * radius
    size, border, light = rows * stride, (len(tile) - rows) // 2, wide if radius else scene
    optics.undo_response(tile, border, inverse, p["t"] * f32(len(inverse) - 1) / white_of(tile), table, light)
    if headroom.size:
        optics.restore_highlights(light, headroom, border)
    elif p["highlights"] > ONE:
        optics.guess_highlights(light, size, p["highlights"])
    if soft:
        optics.gaussian_blur(light, size, stride, p["softness"], soft, ONE, spare)
    if moved:
        optics.motion_blur(light, size, stride, p["motion_blur"], moved, p["motion_angle"] * f32(math.pi), spare[0])
    if glaring:
        optics.gaussian_blur(light, size, stride, p["glare_radius"], glaring, p["glare"], spare)
    for c in range(3 if radius else 0):
        crop(wide[c], radius * (stride + 1), stride, shape[0], shape[1], scene[c], 0)


@inline
def _read_out(light: np.ndarray, p: np.void, layout: Layout, first: int, z: np.ndarray, frame: np.ndarray) -> None:
    """The sensor's errors, from `light` into `frame`."""
    sites, positions, columns = layout[1][p["pattern"]], layout[2], layout[3]
    noise.fill_normal(z, p["key"], noise.SITES, first, positions)
    sensor.add_shot_and_read_noise(light, p, sites, z, frame)
    if p["fixed_pattern"]:  # half of its variance is each site's own, and half is its column's
        noise.fill_normal(z, p["sensor_key"], noise.FIXED_SITES, first, positions)
        sensor.add_offsets(frame, p, sites, z, p["fixed_pattern"] * f32(0.5**0.5))
        noise.fill_normal(z, p["sensor_key"], noise.FIXED_COLUMNS, 0, columns)
        sensor.add_offsets(frame, p, sites, z, p["fixed_pattern"] * f32(0.5**0.5))
    if p["hot_pixels"]:
        sensor.add_hot_pixels(frame, p, sites, first, positions)
    if p["black_clipping"]:
        sensor.clip_at_black(frame, light, p, sites)
    if p["black_red"] or p["black_green"] or p["black_blue"]:
        sensor.add_black_error(frame, p, sites)
    if p["bits"]:
        sensor.quantise(frame, p, sites)


@stage
def _process(planes: np.ndarray, p: np.void, denoise: bool, size: int, stride: int, spare: np.ndarray) -> None:
    processing.to_luma_and_chroma(planes, size)
    if denoise:
        processing.reduce_noise(planes, p, size, stride, spare)
    if p["sharpening"]:
        processing.sharpen(planes[0], p["sharpening"], size, stride, spare[0])
    processing.from_luma_and_chroma(planes, size)


@stage
def _rms_error(levels: np.ndarray, ideal: np.ndarray) -> float:
    total, scale = np.int64(0), ONE / white_of(levels)  # in fixed point: a sum of floats vectorises only with fast-math
    for i in range(len(ideal)):
        error = f32(levels[i]) * scale - ideal[i]
        total += np.int32(error * error * f32(2**30) + HALF)
    return np.sqrt(total / 2**30 / len(ideal))


@compiled
def full_camera(
    tiles: np.ndarray,
    headroom: np.ndarray,
    captures: np.ndarray,
    curves: Arrays,
    layouts: tuple[Layout, Layout],
    blocks: jpeg.Blocks,
    correction: float,
    demosaiced: np.ndarray,
    outputs: Arrays,
) -> None:
    """The second layout has the margin that noise reduction and sharpening need."""
    (inverses, responses, levels), (low, clean, sigma, dark, raw, frames) = curves, outputs
    height, width, most = low.shape[1], low.shape[2] // 3, tiles.shape[1] * tiles.shape[2] // 3
    scene, rgb, other = np.zeros((3, most), f32), np.zeros((3, most), f32), np.zeros((3, most), f32)
    spare, steps = np.zeros((3, max(most, len(blocks[0])) + 1), f32), np.zeros((3, most), u32)
    light, frame, z, bands = np.zeros(most, f32), np.zeros(most, f32), np.zeros(most, f32), np.zeros(most, f32)
    table, row_numbers = np.zeros(256 if tiles.itemsize == 1 else 0, f32), np.arange(tiles.shape[1]).astype(u32)
    own_ideal, outer = np.zeros((height, 3 * width), f32), (tiles.shape[1] - height) // 2

    for n in range(len(tiles)):
        p, ideal = captures[n], dark[n] if len(dark) else own_ideal
        denoised = p["luma_denoise"] > 0 or p["chroma_denoise"] > 0
        resized = p["aliasing"] < ONE or p["reduction"] > 0
        layout = layouts[1 if denoised or p["sharpening"] else 0]
        margin, sites, positions = layout[0], layout[1][p["pattern"]], layout[2]
        rows, stride, size = height + 2 * margin, width + 2 * margin, len(sites)
        first, matrix = p["first_row"] * (width + 2 * layouts[0][0]), sensor.colour_matrix(p)
        crop(tiles[n], outer * (tiles.shape[2] + 3), tiles.shape[2], height, 3 * width, clean[n], 0)

        # The scene and the optics.
        above_white = headroom[n if len(headroom) > 1 else 0]
        _through_optics(tiles[n], above_white, p, inverses[p["curve"]], (rows, stride), (scene, other, spare, table))
        optics.expose(scene, p, layout[4], layout[5])

        # What a camera without noise would show.
        if p["sharpening"]:
            for c in range(3):
                copy_items(scene[c], 0, rgb[c], 0, size)
            _process(rgb, p, False, size, stride, spare)
        processing.respond(rgb if p["sharpening"] else scene, responses[p["curve"]], margin, steps, ideal)

        # The sensor.
        if p["bits"]:
            sensor.saturate(scene, size)
        if p["colour_matrix"] > ONE:
            mix_colours(scene, size, sensor.invert(matrix))
        sensor.mosaic(scene, sites, light)
        _read_out(light, p, layout, first, z, frame)
        if p["row_noise"]:
            sensor.row_offsets(p, p["first_row"] - margin, row_numbers[:rows], stride, z, bands)
        if len(raw):
            for k in range(2):
                band = ZERO if k else p["row_noise"] * p["sigma_c"]
                sensor.undo_white_balance(light if k else frame, bands, band, p, sites, z)
                crop(z, margin * (stride + 1), stride, height, width, raw[n, k], 0)

        # The demosaic, at full size or reduced.
        if resized:
            resizing.fade_mosaic(frame, light, p, size)
        if len(frames):
            copy_items(frame, 0, frames[n], 0, size)
            continue
        if len(demosaiced):
            for c in range(3):
                copy_items(demosaiced[n, c], 0, rgb[c], 0, size)
        else:
            processing.demosaic(frame, sites, stride, f32(correction), rgb)
        if resized:
            resizing.make_grain(p, first, positions, stride, z, other)
            resizing.add_reduced(rgb, scene, other, p, size)
        if p["row_noise"]:
            sensor.add_bands(rgb, bands, p, size)

        # The processing.
        if p["colour_matrix"] > ONE:
            mix_colours(rgb, size, matrix)
        if denoised or p["sharpening"]:
            _process(rgb, p, denoised, size, stride, spare)
        processing.respond(rgb, levels[p["curve"]], margin, steps, low[n])
        if p["jpeg_quality"]:
            jpeg.compress(low[n], p["jpeg_quality"], blocks, other, spare)
        sigma[n] = _rms_error(low[n].reshape(-1), ideal.reshape(-1))


@compiled
def eq8_camera(
    tiles: np.ndarray,
    captures: np.ndarray,
    curves: Arrays,
    layout: Layout,
    correction: float,
    demosaiced: np.ndarray,
    outputs: Arrays,
) -> None:
    """The stages that Eq. 8 has. It reads one colour at each site, and its `dark` is t times the photo."""
    (inverses, _, levels), (low, clean, sigma, dark, raw, frames) = curves, outputs
    margin, sites, positions = layout[0], layout[1][captures[0]["pattern"]], layout[2]
    height, width, stride, size = low.shape[1], low.shape[2] // 3, tiles.shape[2] // 3, len(sites)
    rgb, steps = np.zeros((3, size), f32), np.zeros((3, size), u32)
    frame, z, ideal = np.zeros(size, f32), np.zeros(size, f32), np.zeros(low[0].size, f32)
    colours, white = (3 * np.arange(size) + (sites + 1) // 2).astype(u32), white_of(tiles)

    for n in range(len(tiles)):
        p, tile, untouched = captures[n], tiles[n].reshape(-1), clean[n].reshape(-1)
        crop(tile, 3 * margin * (stride + 1), 3 * stride, height, 3 * width, untouched, 0)
        inverse, (shot, read), t = inverses[p["curve"]], noise.variances(p), p["t"] / white
        scale = p["t"] * f32(len(inverse) - 1) / white
        for i in range(u64(size)):
            frame[i] = inverse[optics.level_index(tile[colours[i]], scale)]
        if len(raw):
            crop(frame, margin * (stride + 1), stride, height, width, raw[n, 1], 0)
        noise.fill_normal(z, p["key"], noise.SITES, p["first_row"] * stride, positions)
        for i in range(u64(size)):
            frame[i] += noise.shot_and_read(z[i], frame[i], shot, read, ZERO)
        if len(raw):
            crop(frame, margin * (stride + 1), stride, height, width, raw[n, 0], 0)
        if len(frames):
            copy_items(frame, 0, frames[n], 0, size)
            continue
        if len(demosaiced):
            copy_items(demosaiced[n], 0, rgb, 0, 3 * size)
        else:
            processing.demosaic(frame, sites, stride, f32(correction), rgb)
        processing.respond(rgb, levels[p["curve"]], margin, steps, low[n])
        for i in range(len(ideal)):
            ideal[i] = t * f32(untouched[i])
        sigma[n] = _rms_error(low[n].reshape(-1), ideal)
        if len(dark):
            copy_items(ideal, 0, dark[n], 0, len(ideal))
