"""Files are written by Pillow, which shares no code with the reader, or by tifffile where Pillow cannot.

pi-heif cannot write, so `photos/` holds the quarters picture as pillow-heif saved it.
"""

import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from lowlight import UserError, read_image, write_image
from lowlight.data import encoding
from lowlight.data.formats import stored

PHOTOS = Path(__file__).parent / "photos"
COLOURS = np.array([[[200, 30, 30], [30, 200, 30]], [[30, 30, 200], [120, 120, 120]]], np.uint8)
QUARTERS = COLOURS.repeat(32, 0).repeat(48, 1)
GREY = np.dstack([QUARTERS[..., 1]] * 3)
NOISE = np.random.default_rng(0).integers(0, 65536, (48, 64, 3), np.uint16)
BITMAPS = ["png", "jpg", "tif", "webp", "bmp", "ppm"]


def assert_shows(image, expected):
    """The same picture, but for lossy coding at the edges."""
    assert image.shape == expected.shape
    assert image.flags.c_contiguous and image.flags.writeable
    assert np.abs(image / np.iinfo(image.dtype).max * 255 - expected).mean() < 3


def write_dng(path, level, orientation=1):
    mosaic = np.full((64, 96), level, np.uint16)
    tags = [(274, "H", 1, orientation), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    tags += [(50706, "B", 4, (1, 4, 0, 0)), (50717, "H", 1, 4095), (50728, "2I", 3, (1, 1) * 3)]
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=tags, metadata=None)


@pytest.mark.parametrize("suffix", [*BITMAPS, "JPG", "JPEG", "PNG", "Tiff", "jfif"])
def test_every_format_under_an_awkward_name(suffix):
    path = Path(f"夜 景 [1] (é).{suffix}")
    Image.fromarray(QUARTERS).save(path)
    assert_shows(read_image(path), QUARTERS)
    if suffix not in ("ppm", "jfif"):
        write_image(path, QUARTERS[::-1])
        with Image.open(path) as written:
            assert_shows(np.array(written), QUARTERS[::-1])


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [(mode, suffix) for mode in ("1", "L", "P", "RGBA") for suffix in ("png", "tif", "bmp", "webp")]
    + [("LA", "png"), ("LA", "tif"), ("L", "jpg"), ("L", "pgm"), ("CMYK", "jpg"), ("CMYK", "tif")],
)
def test_every_colour_mode_becomes_rgb(mode, suffix):
    picture = Image.fromarray(QUARTERS).convert(mode, dither=Image.Dither.NONE)
    if mode.endswith("A"):
        picture.putalpha(100)
    picture.save(f"a.{suffix}", lossless=True)
    assert_shows(read_image(f"a.{suffix}"), np.array(picture.convert("RGB")))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_exif_rotation(suffix, orientation):
    picture = Image.fromarray(QUARTERS)
    picture.getexif()[274] = orientation
    picture.save(f"a.{suffix}", exif=picture.getexif(), lossless=True)
    assert_shows(read_image(f"a.{suffix}"), np.array(ImageOps.exif_transpose(picture)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zlib"},
        {"byteorder": ">"},
        {"tile": (16, 16)},
        {"bigtiff": True},
        {"planarconfig": "separate"},
    ],
    ids=str,
)
def test_16_bit_tiff_is_read_exactly(options):
    planes = NOISE.transpose(2, 0, 1) if "planarconfig" in options else NOISE
    tifffile.imwrite("a.tif", planes, photometric="rgb", **options)
    np.testing.assert_array_equal(read_image("a.tif"), NOISE, strict=True)


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "jpeg"])
def test_compressed_tiff(compression):
    Image.fromarray(QUARTERS).convert("YCbCr" if compression == "jpeg" else "RGB").save(
        "a.tif", compression=compression
    )
    assert_shows(read_image("a.tif"), QUARTERS)


def test_deep_tiff_in_other_colour_models():
    grey = NOISE[..., [0, 0, 0]]
    tifffile.imwrite("cmyk.tif", np.dstack([~NOISE, 0 * NOISE[..., 0]]), photometric="separated")
    tifffile.imwrite("alpha.tif", NOISE[..., :2], photometric="minisblack", extrasamples=["unassalpha"])
    tifffile.imwrite("negative.tif", ~NOISE[..., 0], photometric="miniswhite")
    tifffile.imwrite("twelve.tif", np.array([[0, 1365, 4095, 0]], np.uint16), bitspersample=12)
    for name, expected in [("cmyk.tif", NOISE), ("alpha.tif", grey), ("negative.tif", grey)]:
        np.testing.assert_array_equal(read_image(name), expected, strict=True)
    assert read_image("twelve.tif")[0, :, 0].tolist() == [0, 21845, 65535, 0]


def test_16_bit_tiff_with_alpha_or_rotation():
    tifffile.imwrite("a.tif", np.dstack([NOISE, NOISE[..., 0]]), photometric="rgb", extrasamples=["unassalpha"])
    np.testing.assert_array_equal(read_image("a.tif"), NOISE, strict=True)
    tifffile.imwrite("b.tif", np.rot90(NOISE), extratags=[(274, "H", 1, 6)])
    np.testing.assert_array_equal(read_image("b.tif"), NOISE, strict=True)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bit_grey(suffix):
    Image.fromarray(NOISE[..., 0]).save(f"a.{suffix}")
    np.testing.assert_array_equal(read_image(f"a.{suffix}"), NOISE[..., [0, 0, 0]], strict=True)


def test_16_bits_are_written_where_the_format_has_them():
    for name in ("a.png", "a.tif", "a.bmp"):
        write_image(name, NOISE)
    np.testing.assert_array_equal(read_image("a.png"), NOISE, strict=True)
    np.testing.assert_array_equal(read_image("a.tif"), NOISE, strict=True)
    with Image.open("a.png") as high_bytes:
        np.testing.assert_array_equal(high_bytes, NOISE >> 8)
    np.testing.assert_array_equal(read_image("a.bmp"), np.rint(NOISE / 257))


@pytest.mark.parametrize("suffix", sorted(encoding.WRITABLE_SUFFIXES))
def test_one_pixel(suffix):
    write_image(f"a{suffix}", QUARTERS[:1, :1])
    assert_shows(read_image(f"a{suffix}"), QUARTERS[:1, :1])


@pytest.mark.parametrize("name", ["turned", "alpha", "deep", "grey"])
def test_heic(name):
    image = read_image(shutil.copy(PHOTOS / f"{name}.heic", "夜.HEIC"))
    assert image.dtype == (np.uint16 if name == "deep" else np.uint8)
    assert_shows(image, GREY if name == "grey" else QUARTERS)


def test_a_wrong_extension_does_not_matter():
    """Phones and chat programs convert photos without renaming them, and the reverse."""
    Image.fromarray(QUARTERS).save("jpeg.heic", "JPEG")
    Image.fromarray(QUARTERS).save("webp.png", "WEBP")
    shutil.copy(PHOTOS / "turned.heic", "heic.jpg")
    for name in ("jpeg.heic", "webp.png", "heic.jpg"):
        assert_shows(read_image(name), QUARTERS)


def test_raw_keeps_its_exposure_and_is_upright():
    write_dng("夜.DNG", 41, orientation=6)
    image = read_image("夜.DNG")
    assert (image.shape, image.dtype) == ((96, 64, 3), np.uint16)
    assert np.median(image) / 65535 == pytest.approx(1.055 * (41 / 4095) ** (1 / 2.4) - 0.055, abs=0.003)


def test_a_real_raw_file(data_home):
    image = read_image(data_home("raw") / "raw" / "colorchart.dng")
    assert image.dtype == np.uint16
    assert 0.05 < image.mean() / 65535 < 0.7


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
@pytest.mark.parametrize("suffix", [*BITMAPS, "heic", "dng"])
def test_a_truncated_file_is_refused(suffix, share):
    path = Path(f"a.{suffix}")
    if suffix == "heic":
        shutil.copy(PHOTOS / "turned.heic", path)
    elif suffix == "dng":
        write_dng(path, 41)
    else:
        Image.fromarray((NOISE >> 8).astype(np.uint8)).save(path)
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * share)])
    with pytest.raises(UserError, match=rf"^cannot read a\.{suffix}: it is damaged[^\n]*$"):
        read_image(path)


def chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def test_harmless_flaws_are_read_and_only_our_messages_are_printed():
    Image.fromarray(QUARTERS).save("a.png")
    Image.fromarray(QUARTERS).save("a.jpg")
    png, jpeg = Path("a.png").read_bytes(), Path("a.jpg").read_bytes()
    Path("profile.png").write_bytes(png[:33] + chunk(b"iCCP", b"sRGB\0\0" + zlib.compress(bytes(200))) + png[33:])
    Path("padded.jpg").write_bytes(jpeg[:-2] + bytes(40) + jpeg[-2:])
    Path("motion.jpg").write_bytes(jpeg + b"\0\0\0\x18ftypmp42" + bytes(500))
    for name in ("profile.png", "padded.jpg", "motion.jpg"):
        assert_shows(read_image(name), QUARTERS)
    write_dng("a.dng", 41)
    for name in ("a.png", "a.dng"):
        Path(f"cut.{name}").write_bytes(Path(name).read_bytes()[:-100])
    Path("cut.tif").write_bytes(b"II*\0\xff\xff\0\0")
    script = """if True:
        import os, sys
        from concurrent.futures import ThreadPoolExecutor
        from lowlight import read_image
        from lowlight.data.chatter import allow_muting
        allow_muting()
        def read(name):
            sys.stderr.write("ours\\n")
            read_image(name)
        with ThreadPoolExecutor(4) as pool:
            for name in sys.argv[1:]:
                pool.submit(read, name)
        os.write(2, b"restored")
    """
    names = ["profile.png", "padded.jpg", "cut.a.png", "cut.a.dng", "cut.tif"] * 4
    run = subprocess.run([sys.executable, "-c", script, *names], capture_output=True, text=True, check=True)
    assert run.stderr == "ours\n" * len(names) + "restored"


def test_a_flipped_byte_in_a_png_is_refused():
    write_image("a.png", NOISE)
    content = bytearray(Path("a.png").read_bytes())
    content[1000] ^= 1
    Path("a.png").write_bytes(content)
    with pytest.raises(UserError, match="damaged"):
        read_image("a.png")


def test_the_limit_is_read_from_the_header():
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 20_000, 15_000, 8, 2, 0, 0, 0))
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b""))
    with pytest.raises(UserError, match="20000×15000, over the limit of 250 megapixels"):
        read_image("a.png")


@pytest.mark.parametrize("suffix", [*BITMAPS, "heic", "dng", "big.tif", "lossless.webp"])
def test_every_format_has_the_limit(suffix, monkeypatch):
    monkeypatch.setattr(stored, "MAX_PIXELS", 6000)
    path = f"a.{suffix}"
    if suffix == "heic":
        shutil.copy(PHOTOS / "turned.heic", path)
    elif suffix == "dng":
        write_dng(path, 41)
    else:
        Image.fromarray(QUARTERS).save(path, big_tiff="big" in suffix, lossless="lossless" in suffix)
    with pytest.raises(UserError, match="96×64, over the limit"):
        read_image(path)


def test_other_mistakes_name_their_cause():
    Path("text.png").write_text("<html>Not found</html>")
    tifffile.imwrite("float.tif", NOISE.astype(np.float32), photometric="rgb")
    for name, cause in [("missing.png", "not a file"), (".", "not a file"), ("text.png", "not an image")]:
        with pytest.raises(UserError, match=cause):
            read_image(name)
    with pytest.raises(UserError, match="white is 1"):
        read_image("float.tif")
    Image.new("LAB", (4, 4)).save("lab.tif")
    with pytest.raises(UserError, match="CIELAB is unsupported; save it as RGB"):
        read_image("lab.tif")
    for name in ("a.heic", "a", "a.pgm"):
        with pytest.raises(UserError, match=r"use \.png"):
            write_image(name, QUARTERS)
    with pytest.raises(UserError, match=r"use \.png"):
        write_image("a.webp", np.zeros((1, 20_000), np.uint8))
    with pytest.raises(UserError, match="NaN"):
        write_image("a.png", np.full((2, 2), np.nan))
    assert not list(Path().glob("a*"))
