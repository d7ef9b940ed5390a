import json
from pathlib import Path

import numpy as np
import pytest

from lowlight import UserError
from lowlight.data.catalogue import data_home
from lowlight.synth import GENERIC, Camera, darken, load_camera, load_curve, save_camera

FIXTURES = Path(__file__).parents[1] / "fixtures"
LIGHT = np.linspace(0, 1, 1001)


@pytest.mark.parametrize("name", ["50", "60", *dict.fromkeys(GENERIC.crf)])
def test_curves_rise_from_black_to_white(name):
    values = load_curve(name)(LIGHT)
    assert (np.diff(values) > 0).all()
    np.testing.assert_allclose(values[[0, -1]], (0, 1), atol=1e-9)


def test_curves_count_from_one():
    np.testing.assert_allclose([load_curve(name)(np.array(0.18)) for name in ("50", "60")], (0.617, 0.166), atol=0.004)


def test_the_official_dorf_file_is_read():
    row = " ".join(f"{value:e}" for value in np.linspace(0, 1, 1024))
    squares = " ".join(f"{value:e}" for value in np.linspace(0, 1, 1024) ** 2)
    (data_home() / "dorf").mkdir()
    curves = (f"film {n}\r\ngraph\r\nI =\r\n{row}\r\nB =\r\n{squares if n == 7 else row}\r\n" for n in range(1, 202))
    (data_home() / "dorf" / "dorfCurves.txt").write_text("".join(curves))
    np.testing.assert_allclose(load_curve("7")(LIGHT), LIGHT**2, atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n0.25,0.6\n1,1",
        "\ufeffirradiance,brightness\r\n0,0\r\n0.25,0.6\r\n1,1\r\n",
        "L;B\n0;0\n0,25;0,6\n1;1\n",
        "0\t0\n.25\t6e-1\n1\t1\n",
        "  0   0\n0.25  0.6\n1  1\n",
        'My camera, 2026\n\n"L","B"\n"0","0"\n"0,25","0,6"\n,\n"1","1"\n',
        "# measured\n0, 0,\n0.25, 0.6, # grey card\n1, 1,\n",
        "brightness,irradiance\n255,1\n153,0.25\n0,0\n",
        "0.25,0.6\n1,1\n",
        ",irradiance,brightness,note\n0,0,0,black\n1,0.25,0.6,\n2,1,1,white\n",
        "DN,irradiance\n0,0\n153,0.25\n255,1\n",
        "Messwert;irradiance\n0;0\n0,6;0,25\n1;1\n",
        "pixel value,light intensity\n0,0\n0.6,0.25\n1,1\n",
        "# DN irradiance\n0 0\n153 0.25\n255 1\n",
        "code,luminance\n(8 bits),(relative)\n0,0\n153,0.25\n255,1\n",
        "x,y\n0,0\n0.25,0.6\n1,1\n",
        "My camera, 2026\n0,0\n0.25,0.6\n1,1\n",
        "# grey card, window light\n# by hand\nI,B\n0,0\n0.25,0.6\n1,1\n",
    ],
)
def test_tables_as_people_save_them(text):
    Path("my curve.csv").write_bytes(text.encode())
    np.testing.assert_allclose(load_curve("my curve.csv")(np.array([0, 0.125, 0.25, 1])), (0, 0.3, 0.6, 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("0,0\n0.5,O.6\n1,1", "line 2"),
        ("0,0\n0.5,\n1,1", "line 2"),
        ("L,B\n0,0\n0.3,0.7\n0.5,0.6\n1,1", "line 4"),
        ("0,0\n0,25,0,6\n1,1", "different lengths"),
        ("0,0,0\n1,1,1", "3 columns"),
        ("0,0\n0.5,0.6", "reach white"),
        ("Helligkeit;Bestrahlung\n0;0\n0,6;0,25\n1;1", "line 1: cannot tell which column"),
    ],
)
def test_bad_tables_name_the_cause(text, cause):
    Path("curve.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_curve("curve.csv")


@pytest.mark.parametrize(
    ("option", "text", "cure"),
    [
        ("--sigma-c", "0,01", "0.01"),
        ("--sigma-s", "0,1", "0.1"),
        ("--t", "0,5", "0.5"),
        ("--exposure", "1,5", "1.0,5.0"),
        ("--sigma-c", "0,01,0,05", "decimal point"),
        ("--t", "0,1,0,5", "decimal point"),
        ("--crf", "gamma:2,2", "2.2"),
        ("--crf", "srgb,scurve:2.2:0,5", "0.5"),
    ],
)
def test_a_decimal_comma_is_named(toolkit, option, text, cure):
    assert toolkit("darken", "sample", "--out", "pairs", option, text).refused(option, "decimal", cure)


def test_ranges_and_lists_that_cannot_be_misread_are_taken(toolkit):
    options = "--t", "0,1", "--sigma-c", "0,0.01", "--exposure", "1.0,2", "--crf", "gamma:2.0,50,60"
    assert toolkit("darken", "sample", "--out", "pairs", *options).status == 0
    camera = json.loads(Path("pairs/settings/coffee.json").read_text())["camera"]
    assert [camera[name] for name in ("t", "sigma_c", "exposure")] == [[0, 1], [0, 0.01], [1, 2]]
    assert camera["crf"] == ["gamma:2.0", "50", "60"]


def test_a_profile_survives_saving_and_windows():
    save_camera(GENERIC, "camera.json")
    assert load_camera("camera.json") == GENERIC
    for encoding in ("utf-8-sig", "utf-16"):
        Path("edited.json").write_bytes(Path("camera.json").read_text().replace("\n", "\r\n").encode(encoding))
        assert load_camera("edited.json") == GENERIC


def test_a_table_is_found_beside_its_profile():
    save_camera(Camera(crf="kit/curve.csv", t=0.5, sigma_s=0, sigma_c=0), "kit/camera.json")
    Path("kit/curve.csv").write_text("0,0\n1,1")
    Path("kit").rename("elsewhere")
    assert darken(np.full((2, 2), 100, np.uint8), "elsewhere/camera.json", seed=0)[0, 0] == 50


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format_version": 1,\n"t": 1,}', "line 2"),
        ('{"format_version": 3}', "upgrade"),
        ('{"t": 1}', "no format_version"),
        ("[1]", "no format_version"),
        ('{"format_version": 1, "exposur": 1}', "did you mean exposure"),
        ('{"format_version": 1, "t": 1, "t": 0}', "twice"),
        ('{"format_version": 1, "sigma_s": [0.2, 0.1]}', "reversed"),
        ('{"format_version": 1, "sigma_s": NaN}', "sigma_s"),
        ('{"format_version": 1, "sigma_s": null}', "sigma_s"),
    ],
)
def test_bad_profiles_name_the_cause(text, cause):
    Path("camera.json").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_camera("camera.json")


def test_format_1_profiles_still_open():
    camera = load_camera(FIXTURES / "camera-v1.json")
    assert (camera.crf, camera.gain_red, camera.log_noise) == (("srgb",), (2.3, 2.3), True)
    assert json.loads((FIXTURES / "camera-v1.json").read_text())["format_version"] == 1
