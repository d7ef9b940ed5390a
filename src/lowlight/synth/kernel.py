"""The one synthesis engine: clean tiles in, dark noisy patches out.

A tile is a patch with a margin. Its planes are flat arrays, a row every `stride` entries, so that each stage is one
long loop that the compiler vectorises. Indices are unsigned for the same reason. There is no fast-math, and the noise
is a hash of the site's position, so the result depends neither on the processor nor on how the work was divided.
All stages are in this file because numba's cache misses edits to a callee in another one.
"""

import numpy as np
from numba import njit
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy import uint64 as u64

from ..support.compiling import compiled, copy_items

stage = njit(error_model="numpy", inline="always")

ZERO, HALF, ONE, TWO = f32(0), f32(0.5), f32(1), f32(2)


@compiled
def cut_tiles(photo: np.ndarray, ys: np.ndarray, xs: np.ndarray, tiles: np.ndarray) -> None:
    """Fill tiles (N×h×3w) from a photo (H×3W) at these corners, mirroring at the photo's edges."""
    height, width, columns = photo.shape[0], photo.shape[1] // 3, tiles.shape[2] // 3
    for n in range(len(tiles)):
        inside = xs[n] >= 0 and xs[n] + columns <= width
        for row in range(tiles.shape[1]):
            y = _mirror(ys[n] + row, height)
            if inside:
                place = 3 * columns * (n * tiles.shape[1] + row)
                copy_items(photo, 3 * (y * width + xs[n]), tiles, place, 3 * columns)
            else:
                for column in range(columns):
                    x = _mirror(xs[n] + column, width)
                    for c in range(3):
                        tiles[n, row, 3 * column + c] = photo[y, 3 * x + c]


@stage
def _mirror(index: int, size: int) -> int:
    while size > 1 and not 0 <= index < size:
        index = -index if index < 0 else 2 * (size - 1) - index
    return index if size > 1 else 0


@stage
def _scramble(x: u32) -> u32:
    """Wellons' lowbias32 integer hash."""
    x = u32(u32(x ^ (x >> u32(16))) * u32(0x7FEB352D))
    x = u32(u32(x ^ (x >> u32(15))) * u32(0x846CA68B))
    return u32(x ^ (x >> u32(16)))


@njit(error_model="numpy")
def _fill_normal(out: np.ndarray, key: u64, stream: int, first: int) -> None:
    """Standard normals number `first` onward of a keyed stream: Box-Muller, with series for its log and sine."""
    key0, key1 = _scramble(u32(key + u64(stream))), u32(key >> u64(32))
    for i in range(len(out)):
        a = _scramble(u32(_scramble(u32(u32(first + i) ^ key0)) + key1))
        b = _scramble(u32(a + key0))
        bits = f32(f32(np.int32(a >> u32(1))) + HALF).view(np.int32)  # 2³¹ times a uniform draw
        exponent = np.int32(np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23))
        mantissa = np.int32(bits - np.int32(exponent << np.int32(23))).view(f32)  # between √½ and √2
        s = (mantissa - ONE) / (mantissa + ONE)
        log = f32(np.int32(exponent - 31)) * f32(0.69314718) + s * (TWO + s * s * (f32(2 / 3) + s * s * f32(0.41)))
        angle = f32(np.int32(b)) * f32(np.pi / 2**32)
        q = angle * angle
        sine = angle * (ONE + q * (f32(-0.1666568) + q * (f32(0.0083124) + q * f32(-0.0001849))))
        out[i] = np.sqrt(max(-TWO * log, ZERO)) * sine


@stage
def _light_scene(
    tile: np.ndarray, p: np.void, inverse: np.ndarray, scale: f32, grid: np.ndarray, scene: np.ndarray
) -> None:
    """The light that reaches the lens, in linear RGB."""
    for i in range(scene.shape[1]):
        for c in range(3):
            scene[c, i] = inverse[u32(f32(tile[3 * i + c]) * scale + HALF)]
    exposure, boost, falloff, y, x = p["exposure"], p["highlights"] - ONE, p["falloff"], p["lamp_y"], p["lamp_x"]
    red, blue = p["tint_red"], p["tint_blue"]
    r, g, b, ys, xs = scene[0], scene[1], scene[2], grid[0], grid[1]
    for i in range(len(r)):
        burnt = max((r[i] + g[i] + b[i] - f32(2.25)) * f32(4 / 3), ZERO)  # 0 below three quarters of white, 1 at it
        gain = exposure * (ONE + boost * burnt * burnt * burnt)
        gain /= ONE + falloff * ((ys[i] - y) * (ys[i] - y) + (xs[i] - x) * (xs[i] - x))
        r[i] *= gain * red
        g[i] *= gain
        b[i] *= gain * blue


@stage
def _mix_colours(planes: np.ndarray, own: f32, shared: f32) -> None:
    """Each channel becomes `own` times itself plus `shared` times the sum of the three."""
    r, g, b = planes[0], planes[1], planes[2]
    for i in range(len(r)):
        common = shared * (r[i] + g[i] + b[i])
        r[i], g[i], b[i] = own * r[i] + common, own * g[i] + common, own * b[i] + common


@stage
def _noise(z: f32, signal: f32, shot: f32, read: f32, tail: f32) -> f32:
    """A draw of variance signal·shot + read·E[z²(1 + tail·z²)²], from a standard normal."""
    stretch = ONE + tail * z * z
    return z * np.sqrt(signal * shot + read * stretch * stretch)


@stage
def _pick(site: np.uint8, red: f32, green: f32, blue: f32) -> f32:
    return red if site == 0 else blue if site == 3 else green


@njit(error_model="numpy")
def _demosaic(frame: np.ndarray, sites: np.ndarray, stride: int, k: f32, rgb: np.ndarray) -> None:
    """Bilinear interpolation plus `k` times Malvar, He and Cutler's gradient correction.

    Sites are 0 red, 1 green beside red, 2 green beside blue, 3 blue.
    """
    r, g, b = rgb[0], rgb[1], rgb[2]
    s, one, two = u64(stride), u64(1), u64(2)
    for j in range(len(frame) - 4 * stride - 4):
        i = u64(j) + two * s + two
        centre, site = frame[i], sites[i]
        across, down = frame[i - one] + frame[i + one], frame[i - s] + frame[i + s]
        corners = frame[i - s - one] + frame[i - s + one] + frame[i + s - one] + frame[i + s + one]
        far_across, far_down = frame[i - two] + frame[i + two], frame[i - two * s] + frame[i + two * s]
        laplacian = k * (f32(4) * centre - far_across - far_down)
        green = f32(1 / 4) * (across + down) + f32(1 / 8) * laplacian
        opposite = f32(1 / 4) * corners + f32(3 / 16) * laplacian
        in_row = HALF * across + k * f32(1 / 8) * (f32(5) * centre - corners - far_across + HALF * far_down)
        in_column = HALF * down + k * f32(1 / 8) * (f32(5) * centre - corners - far_down + HALF * far_across)
        r[i] = _pick(site, centre, in_row if site == 1 else in_column, opposite)
        g[i] = _pick(site, green, centre, green)
        b[i] = _pick(site, opposite, in_column if site == 1 else in_row, centre)


@njit(error_model="numpy")
def _add_blotches(z: np.ndarray, stride: int, weight: f32, scratch: np.ndarray) -> None:
    """Add `weight` times a blurred copy to white noise, both of unit variance, and return to unit variance."""
    s, two = u64(stride), u64(2)
    for j in range(len(z) - 4):
        i = u64(j)
        scratch[i + two] = z[i] + z[i + u64(4)] + TWO * (z[i + u64(1)] + z[i + u64(3)]) + f32(3) * z[i + two]
    norm = ONE / np.sqrt(ONE + f32(18 / 19) * weight + weight * weight)
    for j in range(len(z) - 4 * stride - 4):
        i = u64(j) + two * s + two
        blur = scratch[i - two * s] + scratch[i + two * s] + TWO * (scratch[i - s] + scratch[i + s])
        z[i] = norm * (z[i] + weight * f32(1 / 19) * (blur + f32(3) * scratch[i]))


@njit(error_model="numpy")
def _respond(
    planes: np.ndarray, table: np.ndarray, stride: int, margin: int, steps: np.ndarray, out: np.ndarray
) -> None:
    """Clip, apply the response curve (tabulated against √L), drop the margin and interleave into `out`."""
    last = f32(len(table) - 1)
    for c in range(3):
        for i in range(planes.shape[1]):
            steps[c, i] = np.int32(np.sqrt(min(max(planes[c, i], ZERO), ONE)) * last + HALF)
    width = stride - 2 * margin
    for row in range(len(out) // (3 * width)):
        start, place = u64((row + margin) * stride + margin), u64(3 * row * width)
        for x in range(width):
            for c in range(3):
                out[place + u64(3 * x + c)] = table[steps[c, start + u64(x)]]


@njit(error_model="numpy")
def _rms_error(levels: np.ndarray, scale: f32, ideal: np.ndarray) -> float:
    total = np.int64(0)  # in fixed point, because a sum of floats cannot be vectorised without fast-math
    for i in range(len(ideal)):
        error = f32(levels[i]) * scale - ideal[i]
        total += np.int32(error * error * f32(2**30) + HALF)
    return np.sqrt(total / 2**30 / len(ideal))


@compiled
def expose_tiles(
    tiles: np.ndarray,
    shots: np.ndarray,
    curves: tuple[np.ndarray, np.ndarray, np.ndarray],
    sites: np.ndarray,
    fuller: bool,
    correction: float,
    demosaiced: np.ndarray,
    outputs: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Photograph each tile (N×H×3W) with its row of `shots`; `rendering.py` prepares the arguments.

    Without `fuller`, the stages that Eq. 8 lacks are skipped. `demosaiced` (N×3×HW), if not empty, stands in for our
    demosaic. Of the outputs, `dark`, `raw` and `frames` may be empty.
    """
    inverses, responses, levels = curves
    low, clean, sigma, dark, raw, frames = outputs
    rows, stride = tiles.shape[1], tiles.shape[2] // 3
    size, margin, white = rows * stride, (rows - low.shape[1]) // 2, f32((1 << 8 * low.itemsize) - 1)
    scene, rgb, grain = np.zeros((3, size), f32), np.zeros((3, size), f32), np.zeros((3, size), f32)
    signal, frame, z, bands = np.zeros(size, f32), np.zeros(size, f32), np.zeros(size, f32), np.zeros(size, f32)
    steps, grid, row_noise = np.zeros((3, size), u32), np.zeros((2, size), f32), np.zeros(rows, f32)
    ideal, source = np.zeros(low[0].size, f32), np.zeros(size, u32)
    for i in range(size):
        grid[0, i], grid[1, i] = i // stride - margin, i % stride - margin
        source[i] = 3 * i + (sites[i] + 1) // 2
    flat = tiles.reshape(len(tiles), 3 * size)

    for n in range(len(tiles)):
        p, tile = shots[n], flat[n]
        key, first, inverse = p["key"], p["first_row"] * stride, inverses[p["curve"]]
        scale = p["t"] * f32(len(inverse) - 1) / white
        shot, tail = p["sigma_s"] * p["sigma_s"], p["tail"]
        read = p["sigma_c"] * p["sigma_c"] / (ONE + f32(6) * tail + f32(15) * tail * tail)
        untouched, result = clean[n].reshape(-1), low[n].reshape(-1)
        for row in range(low.shape[1]):
            copy_items(tile, 3 * ((row + margin) * stride + margin), untouched, row * low.shape[2], low.shape[2])
        _fill_normal(z, key, 0, first)

        if fuller:
            _light_scene(tile, p, inverse, scale, grid, scene)
            _respond(scene, responses[p["curve"]], stride, margin, steps, ideal)
            vivid = p["colour_matrix"]
            _mix_colours(scene, ONE / vivid, (ONE - ONE / vivid) / f32(3))
            _fill_normal(row_noise, key, 4, p["first_row"])
            for row in range(rows):
                for x in range(stride):
                    bands[u64(row * stride + x)] = row_noise[row] * p["row_noise"] * p["sigma_c"]
            # The planes stay white-balanced, so each channel's gain shows in its noise and offsets only.
            gains, blacks = (p["gain_red"], ONE, p["gain_blue"]), (p["black_red"], p["black_green"], p["black_blue"])
            aliasing, kept = p["aliasing"], np.sqrt(ONE - p["reduction"])
            for i in range(size):
                site = sites[i]
                gain, light = _pick(site, gains[0], ONE, gains[2]), _pick(site, scene[0, i], scene[1, i], scene[2, i])
                noise = _noise(z[i], light, shot * gain, read * gain * gain, tail)
                frame[i] = aliasing * light + kept * noise
                signal[i] = (light + noise + _pick(site, blacks[0], blacks[1], blacks[2])) / gain + bands[i]
        else:
            for i in range(size):
                signal[i] = inverse[u32(f32(tile[source[i]]) * scale + HALF)]
            for i in range(size):
                signal[i] = frame[i] = signal[i] + _noise(z[i], signal[i], shot, read, ZERO)
            t = p["t"] / white
            for i in range(len(ideal)):
                ideal[i] = t * f32(untouched[i])

        if len(demosaiced):
            copy_items(demosaiced, 3 * n * size, rgb, 0, 3 * size)
        else:
            _demosaic(frame, sites, stride, f32(correction), rgb)

        if fuller:
            for c in range(3):
                _fill_normal(grain[c], key, 1 + c, first)
                if p["blotches"] > 0:
                    _add_blotches(grain[c], stride, p["blotches"], z)
            own, total = np.sqrt(ONE - p["channel_correlation"]), np.sqrt(ONE + TWO * p["channel_correlation"])
            _mix_colours(grain, own, (total - own) / f32(3))
            fresh = np.sqrt(p["reduction"])
            for c in range(3):
                gain, black = gains[c], blacks[c]
                for i in range(size):
                    noise = _noise(grain[c, i], scene[c, i], shot * gain, read * gain * gain, tail)
                    rgb[c, i] += (ONE - aliasing) * scene[c, i] + fresh * noise + gain * bands[i] + black
            _mix_colours(rgb, vivid, (ONE - vivid) / f32(3))

        _respond(rgb, levels[p["curve"]], stride, margin, steps, result)
        sigma[n] = _rms_error(result, ONE / white, ideal)
        if len(dark):
            copy_items(ideal, 0, dark, n * len(ideal), len(ideal))
        if len(raw):
            copy_items(signal, 0, raw, n * size, size)
        if len(frames):
            copy_items(frame, 0, frames, n * size, size)
