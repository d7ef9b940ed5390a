import cv2
import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter

from lowlight import UserError, estimate_noise, estimation
from lowlight.datasets import load_dataset
from lowlight.estimation import estimate_noise_curve
from lowlight.models import adaptive
from lowlight.models.adaptive.clipping import unclip
from lowlight.models.adaptive.spectra import measure, per_sample, whole
from lowlight.synth import Camera, darken

PHOTO = skimage.data.coffee().astype(float)
SMOOTH = gaussian_filter(PHOTO, (0.7, 0.7, 0))  # without the photo's own noise
# Shot noise grows by √2 with each stop of ISO, and cameras step in thirds. The bars are what a level must tell apart:
NEAREST_ISO = 2 ** (1 / 12) - 1  # one setting from the next, where the noise is the sensor's own
ONE_ISO_STEP, HALF_A_STOP = 2 ** (1 / 6) - 1, 2 ** (1 / 4) - 1  # on real photos, and after the heaviest processing
LEAST_BENCHMARK_LEVEL = 5


def normal(sigma, shape=PHOTO.shape, seed=0):
    return np.random.default_rng(seed).normal(0, sigma, shape)


def eight_bit(image):
    return np.rint(image).clip(0, 255).astype(np.uint8)


def level(image):
    return 255 * estimate_noise(image / 255)


@pytest.mark.parametrize("sigma", [2, 5, 15, 35])
@pytest.mark.parametrize(("brightness", "tolerance"), [(0.25, 0.01), (1, NEAREST_ISO)])
def test_white_noise(sigma, brightness, tolerance):
    clean = SMOOTH * brightness
    assert level(clean + normal(sigma)) == pytest.approx(sigma, rel=0.01)
    assert level(clean[..., 1] + normal(sigma, PHOTO.shape[:2])) == pytest.approx(sigma, rel=tolerance)


@pytest.mark.parametrize("sigma", [10, 35, 70])
@pytest.mark.parametrize(("gain", "offset"), [(0, 0), (0, 255), (0.1, 0), (1, 0), (2.5, 0), (0.3, -10)])
def test_the_level_is_that_before_clipping_at_black_or_white(sigma, gain, offset):
    assert estimate_noise(eight_bit(gain * SMOOTH + offset + normal(sigma))) == pytest.approx(sigma, rel=0.02)


def test_clipping_is_found_at_a_sensors_own_limits():
    twelve_bit = np.rint(256 + PHOTO + normal(200)).clip(256, 4095).astype(np.uint16)
    assert estimate_noise(twelve_bit) == pytest.approx(200, rel=0.01)


def test_unclip_inverts_simulated_clipping():
    blocks = (
        np.random.default_rng(0).normal(np.array([0, 0.05, 0.5, 0.95])[:, None, None], 0.1, (4, 2000, 64)).clip(0, 1)
    )
    seen, means = torch.tensor(blocks.var(2, ddof=1).mean(1)), torch.tensor(blocks.mean(2))
    assert unclip(seen[None].float(), means[None].float(), torch.zeros(1, 1)).sqrt()[0].tolist() == pytest.approx(
        [0.1] * 4, rel=0.015
    )


def test_the_bands_add_up_to_the_variance():
    noise = normal(1) * [1, 2, 3]
    spectra = measure(torch.tensor(noise).permute(2, 0, 1)[None])
    assert (per_sample(whole(spectra.energy.mean(-1))) * spectra.span**2).item() == pytest.approx(
        noise.var(), rel=0.003
    )


def test_grey_saved_as_rgb_reads_as_grey():
    grey = eight_bit(PHOTO[..., 1] / 4 + normal(15, PHOTO.shape[:2]))
    assert estimate_noise(np.dstack([grey] * 3)) == pytest.approx(estimate_noise(grey), rel=1e-3)
    assert estimate_noise(grey) == pytest.approx(15, rel=0.02)


@pytest.mark.parametrize(
    "noise",
    [
        pytest.param(normal(8) * [1.4, 0.6, 1], id="unequal channels"),
        pytest.param(normal(8) + normal(6, (400, 600, 1), seed=1), id="correlated channels"),
        pytest.param(normal(8, (400, 600, 1)), id="one noise in all channels"),
        pytest.param(gaussian_filter(normal(12), (0.45, 0.45, 0)), id="slightly correlated neighbours"),
        pytest.param(gaussian_filter(normal(30), (0.9, 0.9, 0)), id="strongly correlated neighbours"),
        pytest.param(normal(1) * np.sqrt(PHOTO), id="shot noise"),
    ],
)
def test_noise_that_is_not_white(noise):
    assert level(PHOTO / 2 + noise) == pytest.approx(noise.std(), rel=NEAREST_ISO)


@pytest.mark.parametrize("value", [0, 128, 255])
def test_padding_is_not_taken_for_a_quiet_area(value):
    image = eight_bit(PHOTO / 2 + normal(10))
    image[:150] = image[:, :77] = value
    assert estimate_noise(image) == pytest.approx(10, rel=0.02)


@pytest.mark.parametrize("width", [200, 256, 400])
def test_padding_counts_for_nothing_in_an_image_of_several_tiles(monkeypatch, width):
    monkeypatch.setattr(estimation, "MAX_SIDE", 256)
    image = eight_bit(SMOOTH[:256, :512] / 2 + normal(8, (256, 512, 3)))
    image[:, width:] = 0
    assert estimate_noise(image) == pytest.approx(8, rel=0.03)
    assert estimate_noise(0 * image) == 0


@pytest.mark.parametrize(("mean", "sigma"), [(0.3, 0.5), (0, 0.7), (1, 0.5), (0.5, 1), (254.6, 0.6)])
def test_noise_of_a_few_levels_beside_black_or_white(mean, sigma):
    image = eight_bit(mean + normal(sigma))
    for deep in image, image.astype(np.uint16) * 257:
        assert 255 * estimate_noise(deep) / np.iinfo(deep.dtype).max == pytest.approx(
            np.hypot(sigma, 12**-0.5), rel=HALF_A_STOP
        )


def test_dither_is_not_taken_for_clipped_noise():
    dark = eight_bit(PHOTO / 5)
    dithered = np.asarray(Image.fromarray(dark).convert("P").convert("RGB"))
    assert estimate_noise(dithered) < 2 * (dithered - dark.astype(float)).std()


@pytest.mark.parametrize("quality", [80, 96])
@pytest.mark.parametrize("sigma_s", [0.03, 0.06])
def test_noise_after_noise_reduction_and_jpeg(quality, sigma_s):
    camera = Camera(
        crf="srgb",
        t=1,
        exposure=0.7,
        softness=1,
        sigma_s=sigma_s,
        sigma_c=0.003,
        gain_red=2,
        gain_blue=1.6,
        luma_denoise=2,
        chroma_denoise=6,
    )
    errors = []
    for name in "astronaut", "chelsea", "coffee", "rocket":
        scene = cv2.resize(getattr(skimage.data, name)(), None, fx=2.5, fy=2.5)  # as smooth as a photo at full size
        frames = [darken(scene[:296, :400], camera, seed=seed) for seed in range(17)]
        images = frames[0], eight_bit(np.mean(frames[1:], 0))
        files = (cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1] for image in images)
        saved, mean = (cv2.imdecode(file, cv2.IMREAD_COLOR_RGB) for file in files)
        errors.append(abs(estimate_noise(saved) / (saved - mean.astype(float)).std() - 1))
    assert np.median(errors) < HALF_A_STOP


@pytest.mark.parametrize("photo", ["astronaut", "chelsea", "coffee", "rocket", "camera", "brick", "checkerboard"])
def test_a_clean_photo_does_not_read_as_noisy(photo):
    assert estimate_noise(getattr(skimage.data, photo)()) < LEAST_BENCHMARK_LEVEL / 2  # nearer to none than to that


def test_the_contrast_of_print_is_not_taken_for_clipped_noise():
    page = np.full((300, 400), 255, np.uint8)
    for line in range(21):
        cv2.putText(page, "The quick brown fox jumps over the lazy dog", (2, 14 + 14 * line), 0, 0.5, 0, 1, cv2.LINE_AA)
    assert estimate_noise(page) < page.std() / 3


@pytest.mark.parametrize("curve", [50, 60, "srgb"])
@pytest.mark.parametrize(("scene", "summary"), [("ramp", np.max), ("astronaut", np.median)])
def test_camera_noise_and_its_curves_within_a_tenth(curve, scene, summary):
    """Every point where there is no texture. A photo has brightnesses with no flat area, so there the typical one."""
    ramp = np.tile(np.linspace(20, 240, 600)[:, None], (400, 1, 3))
    scene = eight_bit(ramp if scene == "ramp" else 60 + 0.6 * skimage.data.astronaut())
    noisy, ideal = (darken(scene, crf=curve, t=1, sigma_s=0.05 * on, sigma_c=0.004 * on, seed=0) for on in (1, 0))
    noise = noisy - ideal.astype(float)
    assert estimate_noise(noisy) == pytest.approx(noise.std(), rel=NEAREST_ISO)
    errors = [
        abs(sigma / noise[..., channel][np.abs(ideal[..., channel] - brightness) < 4].std() - 1)
        for channel, points in enumerate(estimate_noise_curve(noisy))
        for brightness, sigma in points
    ]
    assert summary(errors) < 0.1


def test_curves_tell_the_channels_apart_in_stripes_of_a_large_image(monkeypatch):
    monkeypatch.setattr(estimation, "MAX_SIDE", 400)
    curves = 255 * estimate_noise_curve((SMOOTH / 4 + normal(1) * [4, 8, 12]) / 255)
    assert curves[..., 1] == pytest.approx(np.tile([[4], [8], [12]], curves.shape[1]), rel=0.1)


def test_the_curve_of_a_constant_image_is_zero_and_a_tiny_one_is_refused():
    assert np.unique(estimate_noise_curve(np.full((64, 64), 51, np.uint8))[0], axis=0) == pytest.approx(
        np.array([[51, 0]])
    )
    with pytest.raises(UserError, match="16×16"):
        estimate_noise_curve(np.zeros((8, 8)))


def test_real_camera_noise(data_home):
    data_home("polyu")
    pairs = (item.read() for item in load_dataset("polyu", "validation").items)
    errors = [abs(estimate_noise(noisy) / (noisy - clean.astype(float)).std() - 1) for noisy, clean in pairs]
    assert np.median(errors) < ONE_ISO_STEP


@pytest.mark.parametrize("channels", [1, 3])
def test_a_batch_never_leaves_its_device(channels):
    levels = adaptive.estimate(torch.empty(2, channels, 100, 70, device="meta"))
    assert (levels.shape, levels.device.type) == ((2,), "meta")
