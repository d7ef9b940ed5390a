"""The variational methods against their equations, in float64 with sparse matrices, and against published scores."""

import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve
from skimage import data

from lowlight import enhance, load_dataset
from lowlight.metrics import psnr, ssim

HEIGHT, WIDTH = 24, 30
NOISE = np.random.default_rng(0).normal(0, 1, (HEIGHT, WIDTH, 3))
DARK = (data.astronaut()[60:156:4, 170:290:4] / 4 + 4 + NOISE).round().clip(1, 255) / 255
VALUE = DARK.max(2).ravel()


def differences(side):
    return sparse.diags_array([np.r_[-np.ones(side - 1), 0], np.ones(side - 1)], offsets=[0, 1])


D = sparse.vstack(
    [sparse.kron(differences(HEIGHT), sparse.eye(WIDTH)), sparse.kron(sparse.eye(HEIGHT), differences(WIDTH))]
)


def solve(fidelity, smoothness, target):
    own, weights = (sparse.diags(x * np.ones(n * VALUE.size)) for x, n in ((fidelity, 1), (smoothness, 2)))
    return spsolve((own + D.T @ weights @ D).tocsc(), target)


def soft(z, threshold):
    return np.sign(z) * np.maximum(abs(z) - threshold, 0)


def change(new, old):
    return np.linalg.norm(new - old) / max(np.linalg.norm(old), 1e-30)


def filtered(function, planes, *sizes, **options):
    return np.ravel([function(plane, *sizes, **options) for plane in planes.reshape(-1, HEIGHT, WIDTH)])


def srie():
    s = np.log(255 * VALUE)
    r, light, b = 0 * s, s, 0
    for _ in range(20):
        old, weight = (r, light), np.tile(np.exp(r), 2)
        d = soft(weight * (D @ r) + b, 0.5)
        r = np.minimum(solve(1, 0.01 * weight**2, s - light + 0.01 * D.T @ (weight * (d - b))), 0)
        b = b + weight * (D @ r) - d
        light = np.maximum(solve(1, 0.1 * np.tile(np.exp(light), 2) ** 2, s - r), s)
        if max(map(change, (r, light), old)) <= 1e-3:
            break
    return np.exp(r) * (np.exp(light) / 255) ** (1 / 2.2)


def jiep():
    def mean(plane):
        return filtered(ndimage.uniform_filter, plane, 41)

    grey, peaks = (DARK @ [0.299, 0.587, 0.114]).ravel(), filtered(ndimage.maximum_filter, VALUE, 5)
    slope = (mean(grey * peaks) - mean(grey) * mean(peaks)) / (mean(grey**2) - mean(grey) ** 2 + 1e-4)
    bright = mean(slope) * grey + mean(mean(peaks) - slope * mean(grey))
    light, r = VALUE, np.ones_like(VALUE)
    for _ in range(20):
        old, steps = (light, r), D @ (VALUE / r)
        u = 1 / np.maximum(abs(filtered(ndimage.uniform_filter, steps, 3, mode="mirror") * steps), 1e-4)
        light = solve(r**2 + 0.25, 1e-3 * u, r * VALUE + 0.25 * bright)
        r = solve(light**2, 1e-4 / np.maximum(abs(D @ (VALUE / light)), 1e-4), light * VALUE)
        if min(map(change, (light, r), old)) <= 0.01:
            break
    return r * light ** (1 / 2.2)


def srrm(plane=VALUE):
    g = D @ plane
    g[abs(g) < 9.5 / 255] = 0
    g *= 1 + 5 * np.exp(-abs(g) * 25.5)
    light, r, n, t, z, mu = plane, 0 * plane, 0, 0 * g, 0 * g, 1
    for _ in range(20):
        old = light, r
        r = solve(light**2, 0.01, light * (plane - n) + 0.01 * D.T @ g)
        light = solve(2 * r**2, mu, 2 * r * (plane - n) + mu * D.T @ (t - z / mu))
        n, t = (plane - r * light) / 11, soft(D @ light + z / mu, 0.01 / mu)
        z, mu = z + mu * (D @ light - t), 1.5 * mu
        if min(map(change, (light, r), old)) <= 1e-3:
            break
    return r * light ** (1 / 2.2)


def hqec():
    def blur(planes):
        return filtered(ndimage.gaussian_filter, planes, 3, radius=7)

    s = VALUE
    for _ in range(3):
        weights = blur(1 / (abs(blur(D @ s)) + 1e-3)) / (abs(D @ s) + 1e-3)
        s = np.clip(solve(1, 0.8 * weights, VALUE), VALUE ** (1 / 0.6), 1)
    return VALUE / s**0.6


def npe(offset=255):
    levels, z = np.rint(255 * DARK.max(2)).astype(int), np.arange(256)
    q = np.zeros((256, 256))
    for first, second in (levels[1:], levels[:-1]), (levels[:, 1:], levels[:, :-1]):
        np.add.at(q, (first, second), 1)
    q = ndimage.uniform_filter1d(q + q.T, 2 * (np.ptp(levels) // 32) + 1, mode="constant") + 1e-6 * np.eye(256)

    def bright_pass(window):
        window = window.astype(int)
        return np.average(window, weights=q[window[112], window] * (window >= window[112]))

    light = ndimage.generic_filter(levels.astype(float), bright_pass, 15).ravel()
    have, want = (
        np.cumsum(np.histogram(light, np.arange(257) - 0.5)[0] * np.log(z + 1)),
        np.log(z / offset + 1).cumsum(),
    )
    return VALUE * np.interp(light, z, np.interp(have / have[-1], want / want[-1], z)) / light


EQUATIONS = {"srie": srie, "jiep": jiep, "srrm:v": srrm, "hqec": hqec, "npe": npe, "npe:literal": lambda: npe(1)}


@pytest.mark.parametrize("name", EQUATIONS)
def test_the_new_value_plane_follows_the_equations(name):
    np.testing.assert_allclose(enhance(DARK, name).max(2).ravel(), EQUATIONS[name]().clip(0, 1), atol=0.5 / 255)


def test_srrm_follows_them_on_each_channel():
    expected = np.stack([srrm(plane.ravel()) for plane in DARK.transpose(2, 0, 1)], 1).clip(0, 1)
    np.testing.assert_allclose(enhance(DARK, "srrm").reshape(-1, 3), expected, atol=0.5 / 255)


def test_jiep_gives_its_published_scores_on_lol(data_home):
    """Progressive Retinex's Table 7. JieP is the one whose authors' program can be read."""
    data_home("lol/eval15")
    results = [(enhance(low, "jiep"), high) for low, high in (item.read() for item in load_dataset("lol").items)]
    assert np.mean([psnr(*pair) for pair in results]) == pytest.approx(12.0466, abs=0.05)
    assert np.mean([ssim(*pair) for pair in results]) == pytest.approx(0.5124, abs=0.005)
