"""`photos/` also holds the quarters picture as avifenc and cjxl saved it."""

import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from lowlight import UserError, enhance, read_image
from lowlight.data.folders import find_inputs
from lowlight.data.formats import stored
from lowlight.data.images import open_photo

PHOTOS = Path(__file__).parent / "photos"
QUARTERS = np.array([[[200, 80, 60], [80, 160, 90]], [[60, 80, 200], [120] * 3]], np.uint8).repeat(32, 0).repeat(48, 1)
TWELVE = np.random.default_rng(0).integers(0, 4096, (40, 48, 3), np.uint16)


def assert_shows(path, expected=QUARTERS):
    image = read_image(path)
    assert image.shape == expected.shape and image.flags.c_contiguous and image.flags.writeable
    assert np.abs(image * (255 / np.iinfo(image.dtype).max) - expected).mean() < 2


def write(suffix):
    if suffix == "jxl":
        Path("a.jxl").write_bytes(imagecodecs.jpegxl_encode(data.coffee()[:64, :96].copy(), lossless=True))
    elif suffix == "hdr":
        Path("a.hdr").write_bytes(imagecodecs.rgbe_encode(np.float32(data.coffee()[:64, :96] / 255), header=True))
    else:
        Image.fromarray(data.coffee()[:64, :96]).save(f"a.{suffix}", quality=100, subsampling="4:4:4")
    return Path(f"a.{suffix}")


@pytest.mark.parametrize("suffix", ["avif", "jxl", "jp2", "j2k", "gif", "mpo"])
def test_newer_formats_are_found_and_read_under_any_name(suffix):
    assert find_inputs(write(suffix).parent) == [Path(f"a.{suffix}")]
    assert_shows(shutil.copy(f"a.{suffix}", "夜.png"), data.coffee()[:64, :96])


@pytest.mark.parametrize("suffix", ["avif", "jxl", "jp2", "gif", "hdr"])
def test_newer_formats_have_the_limit_and_notice_a_cut(suffix, monkeypatch):
    content = (path := write(suffix)).read_bytes()
    Path("cut").write_bytes(content[: len(content) // 2])
    with pytest.raises(UserError, match="damaged"):
        read_image("cut")
    monkeypatch.setattr(stored, "MAX_PIXELS", 6000)
    with pytest.raises(UserError, match="96×64, over the limit"):
        read_image(path)


@pytest.mark.parametrize("name", ["turned.avif", "cropped.avif", "exif.jxl"])
def test_the_declared_turn_and_size(name):
    assert_shows(PHOTOS / name)


@pytest.mark.parametrize("codec", ["avif", "jpegxl", "jpeg2k"])
def test_12_bits_are_kept(codec):
    lossless = {"avif": {"level": 100}, "jpegxl": {"lossless": True}, "jpeg2k": {"level": 0}}[codec]
    Path("a").write_bytes(getattr(imagecodecs, f"{codec}_encode")(TWELVE, bitspersample=12, **lossless))
    expected = TWELVE / 4095
    if codec == "jpegxl":  # that writer tags deep samples as linear light
        expected = np.where(expected < 0.0031308, 12.92 * expected, 1.055 * expected ** (1 / 2.4) - 0.055)
    np.testing.assert_allclose(read_image("a"), expected * 65535, atol=16)  # one step of the 4095


def test_linear_light_is_shown_in_srgb():
    light = np.full((8, 16, 3), (0.25, 0.5, 2), np.float32)
    Path("a.hdr").write_bytes(imagecodecs.rgbe_encode(light, header=True))
    tifffile.imwrite("a.tif", light.astype(np.float16), photometric="rgb")
    for name in ("a.hdr", "a.tif"):
        assert_shows(name, np.full(light.shape, (137, 188, 255)))


@given(st.integers(1, 65535), st.sampled_from(["P2", "P3", "P5", "P6"]))
def test_maxval_is_white(maxval, kind):
    samples = np.array([0, maxval // 3, maxval]).repeat(3 if kind in ("P3", "P6") else 1)
    binary, text = samples.astype(">u2" if maxval > 255 else "u1").tobytes(), " ".join(map(str, samples)).encode()
    Path("a.pnm").write_bytes(f"{kind}\n# 9 9\n3 1\n{maxval}\n".encode() + (binary if kind > "P3" else text + b"\n"))
    white = 65535 if maxval > 255 else 255
    np.testing.assert_allclose(read_image("a.pnm")[0, :, 1], [0, maxval // 3 / maxval * white, white], atol=1)


def test_a_stated_depth_is_used(write_png):
    tifffile.imwrite("a.tif", TWELVE, extratags=[(281, "H", 3, (4095,) * 3)])
    write_png("a.png", TWELVE, sBIT=bytes([12] * 3))
    for image in read_image("a.tif"), read_image("a.png"), read_image(write_png("b.png", TWELVE), bits=12):
        np.testing.assert_array_equal(image, np.rint(TWELVE * (65535 / 4095)))
    with pytest.raises(UserError, match="more than 10 bits"):
        read_image("b.png", bits=10)


def test_what_only_looks_like_a_depth_is_not(write_png):
    dark = TWELVE // 20
    for scaled in dark << 4, dark << 4 | dark >> 8, np.rint(dark * (65535 / 4095)).astype(np.uint16):
        np.testing.assert_array_equal(read_image(write_png("a.png", scaled, sBIT=bytes([12] * 3))), scaled)
    for stated in 255, int(TWELVE.max()) + 7:
        tifffile.imwrite("a.tif", TWELVE, extratags=[(281, "H", 3, (stated,) * 3)])
        np.testing.assert_array_equal(read_image("a.tif"), TWELVE)


@pytest.mark.parametrize("below", [0, 1])
def test_a_tiff_that_starts_with_its_thumbnail(below, capsys):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(QUARTERS[::8, ::8], subfiletype=1, subifds=below)
        file.write(QUARTERS)
    assert_shows("a.tif")
    assert not capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp", "avif", "mpo"])
def test_further_pages_are_mentioned(suffix, capsys):
    others = [Image.fromarray(QUARTERS // n) for n in (2, 3)]
    options = {} if suffix == "tif" else {"quality": 100, "subsampling": "4:4:4"}
    Image.fromarray(QUARTERS).save(f"pages.{suffix}", save_all=True, append_images=others, **options)
    assert_shows(f"pages.{suffix}")
    assert f"pages.{suffix} holds 3 pages or frames" in capsys.readouterr().err


def test_what_a_folder_passes_over_is_mentioned(monkeypatch, capsys):
    Path("in/locked").mkdir(parents=True)
    Path("in/a.png").touch(), Path("in/b.psd").touch()

    def scandir(path, real=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert find_inputs(Path("in")) == [Path("in/a.png")]
    said = capsys.readouterr().err
    assert "locked: Permission denied" in said and "b.psd" in said


def test_a_sound_file_is_unsupported_and_never_damaged(write_dng):
    write_dng("a.dng", TWELVE[..., 0], compression=52546, tile=(16, 16))
    tifffile.imwrite("signed.tif", np.zeros((8, 8), np.int16))
    Image.fromarray(QUARTERS).save("a.tga")
    for name, cause in ("a.dng", "JPEGXL"), ("signed.tif", "signed"), ("a.tga", "tga format"):
        with pytest.raises(UserError, match=f"{cause}.* is unsupported"):
            read_image(name)


def test_many_bands_are_refused_from_the_header(monkeypatch):
    tifffile.imwrite("a.tif", np.zeros((8, 8, 200), np.uint8), photometric="minisblack", planarconfig="contig")
    monkeypatch.delattr(tifffile.TiffPage, "asarray")
    with pytest.raises(UserError, match="200 bands"):
        read_image("a.tif")


@pytest.mark.parametrize("suffix", ["dng", "kdc", "3FR", "iiq", "tif"])
def test_raw_gives_its_picture_and_not_its_thumbnail(suffix, write_dng):
    write_dng(f"a.{suffix}", np.full((64, 96), 737))
    assert_shows(*find_inputs(Path()), np.full((64, 96, 3), 118))


def test_raw_has_the_size_that_it_declares(write_dng):
    mosaic = np.pad(np.full((64, 96), 737), ((4, 12), (8, 8)), constant_values=700)
    write_dng("whole.dng", mosaic)
    write_dng("a.dng", mosaic, (50719, "H", 2, (8, 4)), (50720, "H", 2, (96, 64)))
    np.testing.assert_array_equal(read_image("a.dng"), read_image("whole.dng")[4:68, 8:104])
    assert b"Maker" in open_photo("a.dng").exif


def test_monochrome_raw():
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (50717, "H", 1, 4095)]
    tifffile.imwrite("a.dng", np.full((64, 96), 737, np.uint16), metadata=None, extratags=tags)
    with tifffile.TiffFile("a.dng", mode="r+b") as file:
        file.pages[0].tags["PhotometricInterpretation"].overwrite(tifffile.PHOTOMETRIC.LINEAR_RAW)
    assert_shows("a.dng", np.full((64, 96, 3), 118))


@pytest.mark.parametrize("noise", [10, 30])
def test_a_grey_scene_in_a_noisy_raw_stays_grey(noise, write_dng):
    scene = cv2.resize(data.camera(), (256, 256), interpolation=cv2.INTER_AREA) / 255
    mosaic = 75 * scene**2.2 / np.tile([[2, 1], [1, 1.6]], (128, 128))
    mosaic += np.random.default_rng(0).normal(512, noise, scene.shape)
    dark = read_image(write_dng("a.dng", mosaic, black=512, neutral=(1, 2, 1, 1, 10, 16)))
    with rawpy.imread("a.dng") as raw:
        plain = raw.postprocess(use_camera_wb=True, no_auto_bright=True, output_bps=16, gamma=(2.4, 12.92))
    ours, libraws = (image[scene < 0.15].mean(0) for image in (dark, plain))
    assert ours.max() < 1.3 * ours.min()  # plain clipping doubles the red
    assert np.ptp(ours) < 257 < np.ptp(libraws)  # one 8-bit level
    assert np.ptp(np.log(ours)) < np.ptp(np.log(libraws)) / 2  # nearer grey than LibRaw's cast, at any brightening
    assert np.ptp(enhance(dark)[scene < 0.15].mean(0)) / 257 < 10


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_read_what_their_parent_has(write_dng):
    names = [write_dng("a.dng", np.full((600, 600), 737)), *map(write, ("jxl", "jp2", "avif")), PHOTOS / "deep.heic"]
    script = """if True:
        import multiprocessing, sys
        from lowlight import read_image
        ours = [read_image(name).sum() for name in sys.argv[1:]]
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert [image.sum() for image in pool.map_async(read_image, sys.argv[1:]).get(30)] == ours
    """
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    run = subprocess.run([sys.executable, "-c", script, *names], env=environment, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


def test_webp_whose_exif_has_the_prefix_of_jpeg():
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(QUARTERS)).save("a.webp", exif=b"Exif\0\0" + exif.tobytes(), lossless=True)
    assert b"Exif\0\0MM" in Path("a.webp").read_bytes()
    assert_shows("a.webp")


def test_an_os2_bitmap():
    headers = struct.pack("<2sI4xIIHHHH", b"BM", 30, 26, 12, 1, 1, 1, 24)
    Path("a.bmp").write_bytes(headers + bytes((3, 2, 1, 0)))
    assert read_image("a.bmp").tolist() == [[[1, 2, 3]]]


def test_jpeg_xl_leaves_nothing_on_standard_error():
    command = "darken", PHOTOS / "p3.jxl", "--out", "out", "--crf", "srgb", "--demosaic", "menon"
    run = subprocess.run([sys.executable, "-m", "lowlight", *command], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
