"""Random numbers as a hash of a key and a position, so that they do not depend on how the work was divided."""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy import uint64 as u64

from .planes import HALF, ONE, TWO, ZERO, inline, stage

# The streams of one capture. GRAIN takes three, one for each colour.
SITES, GRAIN, ROWS, FIXED_SITES, FIXED_COLUMNS, HOT_PIXELS = 0, 1, 4, 5, 6, 7


@inline
def scramble(x: u32) -> u32:
    """Wellons' lowbias32 integer hash."""
    x = u32(u32(x ^ (x >> u32(16))) * u32(0x7FEB352D))
    x = u32(u32(x ^ (x >> u32(15))) * u32(0x846CA68B))
    return u32(x ^ (x >> u32(16)))


@inline
def split_key(key: u64, stream: int) -> tuple[u32, u32]:
    return scramble(u32(key + u64(stream))), u32(key >> u64(32))


@inline
def random_bits(position: u32, key0: u32, key1: u32) -> u32:
    return scramble(u32(scramble(u32(position ^ key0)) + key1))


@stage
def fill_normal(out: np.ndarray, key: u64, stream: int, first: int, positions: np.ndarray) -> None:
    """The standard normals at `first + positions` in a keyed stream: Box-Muller, with series for its log and sine."""
    key0, key1 = split_key(key, stream)
    for i in range(len(positions)):
        a = random_bits(u32(u32(first) + positions[i]), key0, key1)
        b = scramble(u32(a + key0))
        bits = f32(f32(np.int32(a >> u32(1))) + HALF).view(np.int32)  # 2³¹ times a uniform draw
        exponent = np.int32(np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23))
        mantissa = np.int32(bits - np.int32(exponent << np.int32(23))).view(f32)  # between √½ and √2
        s = (mantissa - ONE) / (mantissa + ONE)
        log = f32(np.int32(exponent - 31)) * f32(0.69314718) + s * (TWO + s * s * (f32(2 / 3) + s * s * f32(0.41)))
        angle = f32(np.int32(b)) * f32(np.pi / 2**32)
        q = angle * angle
        sine = angle * (ONE + q * (f32(-0.1666568) + q * (f32(0.0083124) + q * f32(-0.0001849))))
        out[i] = np.sqrt(max(-TWO * log, ZERO)) * sine


@inline
def variances(p: np.void) -> tuple[f32, f32]:
    """The `shot` and `read` that give `shot_and_read` the capture's variance, whatever its tail."""
    tail = p["tail"]
    return p["sigma_s"] * p["sigma_s"], p["sigma_c"] * p["sigma_c"] / (ONE + f32(6) * tail + f32(15) * tail * tail)


@inline
def shot_and_read(z: f32, light: f32, shot: f32, read: f32, tail: f32) -> f32:
    """A draw of variance light·shot + read·E[z²(1 + tail·z²)²], from a standard normal."""
    stretch = ONE + tail * z * z
    return z * np.sqrt(light * shot + read * stretch * stretch)
