from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lowlight import enhance, read_image, write_image
from lowlight.support.files import exclusive


def photo(path, seed=0, dtype=np.uint8):
    image = np.random.default_rng(seed).integers(0, np.iinfo(dtype).max // 6, (20, 30, 3), dtype)
    write_image(path, image)
    return read_image(path)


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.png"))


def test_folders_are_mirrored_and_depth_is_kept(toolkit):
    deep = photo("in/夜 [1]/B.TIF", dtype=np.uint16)
    photo("in/a.jpg")
    Path("in/._a.jpg").write_text("litter")
    assert toolkit("enhance", "in", "--out", "out").status == 0
    assert listing("out") == ["a.png", "夜 [1]/B.png"]
    np.testing.assert_array_equal(read_image("out/夜 [1]/B.png"), enhance(deep))
    with Image.open("out/a.png") as image:
        image.verify()


def test_one_stem_never_overwrites_another(toolkit):
    names = ["x/a.jpg", "x/a.png", "y/a.png", "x/a.jpg.png", "x/B.png", "y/b.bmp"]
    images = [photo(name, seed) for seed, name in enumerate(names)]
    assert toolkit("enhance", "x", "y", "x/a.png", "--out", "out", "--method", "input").status == 0
    assert len({name.casefold() for name in listing("out")}) == len(names)
    assert {read_image(f"out/{name}").tobytes() for name in listing("out")} == {image.tobytes() for image in images}


def test_an_unreadable_file_is_named_and_the_rest_are_done(toolkit):
    photo("in/a.png"), photo("in/c.png")
    Path("in/b.jpg").write_text("no image")
    done = toolkit("enhance", "in", "--out", "out", "--method", "ii")
    assert done.refused("b.jpg")
    assert listing("out") == ["a.png", "c.png"]


def test_a_rerun_skips_finished_work_and_redoes_changed_settings(toolkit):
    image = photo("in/a.png")
    toolkit("enhance", "in", "--out", "in/out", "--method", "ii")
    assert toolkit("enhance", "in", "--out", "in/out", "--method", "ii").out.endswith(": 1 up to date\n")
    assert toolkit("enhance", "in", "--out", "in/out", "--method", "gamma").out.endswith(": 1 written\n")
    np.testing.assert_array_equal(read_image("in/out/a.png"), enhance(image, "gamma"))


def test_files_that_are_not_its_own_are_spared(toolkit):
    photo("in/a.png"), photo("other/a.png", 1), photo("mine/a.png", 2)
    toolkit("enhance", "other", "--out", "out", "--method", "ii")
    before = {path: path.read_bytes() for path in Path().rglob("*.png")}
    assert toolkit("enhance", "in", "--out", "in", "--method", "ii", "--force").refused("input")
    assert toolkit("enhance", "in", "--out", "mine", "--method", "ii").refused("--force")
    assert toolkit("enhance", "in", "--out", "out", "--method", "ii").refused("--force")
    assert before == {path: path.read_bytes() for path in Path().rglob("*.png")}
    assert toolkit("enhance", "in", "--out", "mine", "--method", "ii", "--force").status == 0


def test_a_second_run_on_one_folder_is_refused(toolkit):
    photo("a.png")
    with exclusive(Path("out/lowlight")):
        assert toolkit("enhance", "a.png", "--out", "out").refused("another run")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "does not exist"),
        (["empty"], "no images"),
        (["a.png", "--method", "dwan"], "did you mean dawn"),
        (["a.png", "--device", "cuda:99"], "--device cpu"),
        (["a.png", "--weights", "none.safetensors"], "not a file"),
        (["a.png", "--method", "ii", "--weights", "a.png"], "no weights"),
        (["a.png", "--method", "ii", "--strength", "1"], "no strength"),
        (["a.png", "--method", "zerodce"], "toolkit data fetch zerodce"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(toolkit, arguments, words):
    photo("a.png")
    Path("empty").mkdir()
    done = toolkit("enhance", *arguments, "--out", "out")
    assert done.refused(words)
    assert len(done.err.splitlines()) == 1
    assert not Path("out").exists()
