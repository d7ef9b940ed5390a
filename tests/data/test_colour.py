"""The expected colours come from colour-science, and the profiles are Pillow's sRGB with its numbers replaced."""

import struct
import warnings
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from lowlight import UserError, read_image

with np.printoptions(), warnings.catch_warnings(action="ignore"):
    import colour

PHOTOS = Path(__file__).parent / "photos"
QUARTERS = np.array([[[200, 80, 60], [80, 160, 90]], [[60, 80, 200], [120] * 3]], np.uint8).repeat(32, 0).repeat(48, 1)
DEEP = (np.random.default_rng(0).random((32, 48, 3)) ** 2 * 65535).astype(np.uint16)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def profile(space, gamma=None):
    content, space = bytearray(SRGB), colour.RGB_COLOURSPACES[space]
    whites = colour.xy_to_XYZ(space.whitepoint), (0.9642, 1, 0.8249)
    matrix = colour.adaptation.matrix_chromatic_adaptation_VonKries(*whites, "Bradford") @ space.matrix_RGB_to_XYZ
    for name, offset, _ in struct.iter_unpack(">4sII", SRGB[132 : 132 + 12 * SRGB[131]]):
        if name[1:] == b"XYZ":
            struct.pack_into(">3i", content, offset + 8, *np.rint(matrix[:, b"rgb".index(name[0])] * 65536).astype(int))
        if name[1:] == b"TRC" and gamma:
            struct.pack_into(">HHi", content, offset + 8, 0, 0, round(gamma * 65536))
    return bytes(content)


def shown(light, space="sRGB"):
    """On 0..255."""
    return 255 * colour.cctf_encoding(colour.RGB_to_RGB(light, space, "sRGB", "Bradford").clip(0, 1), "sRGB")


def levels(path):
    image = read_image(path)
    return image * (255 / np.iinfo(image.dtype).max)


P3_QUARTERS = shown(colour.cctf_decoding(QUARTERS / 255, "sRGB"), "Display P3")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_a_display_p3_profile(suffix):
    Image.fromarray(QUARTERS).save(f"a.{suffix}", icc_profile=profile("Display P3"), quality=100, lossless=True)
    assert read_image(f"a.{suffix}").dtype == np.uint8
    with Image.open(f"a.{suffix}") as stored:
        expected = shown(colour.cctf_decoding(np.array(stored) / 255, "sRGB"), "Display P3")
    assert np.abs(levels(f"a.{suffix}") - expected).mean() < 0.5


@pytest.mark.parametrize("name", ["p3.avif", "p3.jxl"])
def test_display_p3_as_code_points(name):
    np.testing.assert_allclose(levels(PHOTOS / name), P3_QUARTERS, atol=1)


def test_a_heif_colour_box():
    content = bytearray((PHOTOS / "turned.heic").read_bytes())
    struct.pack_into(">HH", content, content.index(b"nclx") + 4, 12, 13)
    Path("a.heic").write_bytes(content)
    expected = shown(colour.cctf_decoding(levels(PHOTOS / "turned.heic") / 255, "sRGB"), "Display P3")
    np.testing.assert_allclose(levels("a.heic"), expected, atol=1)


@pytest.mark.parametrize(("space", "gamma"), [("ProPhoto RGB", 1.8), ("Adobe RGB (1998)", 2.2), ("sRGB", 1)])
def test_profiles_at_16_bits(space, gamma, write_png):
    tifffile.imwrite("a.tif", DEEP, iccprofile=(icc := profile(space, gamma)))
    write_png("a.png", DEEP, iCCP=b"p\0\0" + zlib.compress(icc))
    np.testing.assert_array_equal(read_image("a.png"), read_image("a.tif"), strict=True)
    assert len(np.unique(read_image("a.tif"))) > 1000
    np.testing.assert_allclose(levels("a.tif"), shown((DEEP / 65535) ** gamma, space), atol=1)


def test_a_float_tiff_with_a_profile():
    tifffile.imwrite("a.tif", (DEEP / 65535).astype("f4"), photometric="rgb", iccprofile=profile("ProPhoto RGB", 1))
    np.testing.assert_allclose(levels("a.tif"), shown(DEEP / 65535, "ProPhoto RGB"), atol=1)


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_a_grey_profile(suffix):
    Image.new("L", (16, 16), 51).save(f"a.{suffix}", icc_profile=imagecodecs.cms_profile("gray", gamma=1.0))
    np.testing.assert_allclose(levels(f"a.{suffix}"), shown(np.full((16, 16, 3), 0.2)), atol=1)


def test_adobe_rgb_that_only_exif_states():
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    Image.fromarray(QUARTERS).save("a.jpg", exif=exif, quality=100)
    expected = shown((QUARTERS[16, 24] / 255) ** 2.2, "Adobe RGB (1998)")
    np.testing.assert_allclose(levels("a.jpg")[16, 24], expected, atol=3)


def test_png_gamma_and_chromaticities(write_png):
    write_png("linear.png", DEEP, gAMA=struct.pack(">I", 100_000))
    np.testing.assert_allclose(levels("linear.png"), shown(DEEP / 65535), atol=0.5)
    points = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
    write_png("adobe.png", DEEP, gAMA=struct.pack(">I", 45455), cHRM=points)
    np.testing.assert_allclose(levels("adobe.png"), shown((DEEP / 65535) ** 2.2, "Adobe RGB (1998)"), atol=1)


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_has_reference_white_as_white(transfer, write_png):
    light = np.array([[[1, 1, 1], [0.18, 0.18, 0.18], [0.4, 0.25, 0.1], [0.002, 0.002, 0.002], [4, 4, 4]]])
    encode = colour.models.eotf_inverse_BT2100_PQ if transfer == 16 else colour.models.eotf_inverse_BT2100_HLG
    with warnings.catch_warnings(action="ignore"):
        signal = np.rint(encode(203 * light) * 65535).astype(np.uint16)
    write_png("a.png", signal, cICP=bytes((9, transfer, 0, 1)))
    np.testing.assert_allclose(levels("a.png"), shown(light, "ITU-R BT.2020"), atol=1)


@given(st.integers(0, 2**32 - 1), st.sampled_from([np.uint8, np.uint16]), st.integers(0, 5))
def test_srgb_keeps_its_exact_values(write_png, seed, dtype, tag):
    image = np.random.default_rng(seed).integers(0, np.iinfo(dtype).max, (5, 7, 3), dtype, endpoint=True)
    tags = [
        {},
        {"sRGB": b"\0", "gAMA": struct.pack(">I", 100_000)},
        {"gAMA": struct.pack(">I", 45455)},
        {"cICP": bytes((1, 13, 0, 1))},
        {"iCCP": b"p\0\0" + zlib.compress(SRGB)},
        {"iCCP": b"p\0\0" + zlib.compress(profile("sRGB"))},
    ]
    np.testing.assert_array_equal(read_image(write_png("a.png", image, **tags[tag])), image, strict=True)


def test_a_broken_profile_is_passed_over_and_an_unknown_space_is_refused(write_png):
    tifffile.imwrite("a.tif", DEEP, iccprofile=SRGB[:200])
    np.testing.assert_array_equal(read_image("a.tif"), DEEP)
    with pytest.raises(UserError, match=r"CICP 1/9\) is unsupported"):
        read_image(write_png("a.png", DEEP, cICP=bytes((1, 9, 0, 1))))
