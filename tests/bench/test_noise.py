"""`toolkit bench noise-est` and `toolkit noise`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skimage.data

from lowlight import load_dataset, read_image, write_image
from lowlight.bench.noise import sources
from lowlight.bench.noise.sources import Settings, camera
from lowlight.datasets import Item

BENCH = ("bench", "noise-est", "--out", "out")


@pytest.fixture
def photos():
    for name in ("rocket", "coffee"):
        write_image(f"photos/{name}.png", getattr(skimage.data, name)()[:160, :200] // 4)
    return Path("photos")


def noisy(sigma, shape=(96, 128, 3)):
    return np.random.default_rng(0).normal(0.4, sigma / 255, shape)


def test_the_default_runs_offline_on_the_sample(toolkit):
    run = toolkit(*BENCH, "--count", 1, "--sigmas", 35)
    assert run.status == 0
    assert "sample (synthetic)" in run.out
    assert "toolkit data list mit" in run.err
    summary = pd.read_csv("out/summary.csv")
    assert {"dataset", "noise", "method", "sigma", "abe", "ms"} <= set(summary)
    abe = summary.pivot(index="method", columns="noise", values="abe")
    assert abe.shape == (12, 2)
    # A sample deviation's standard error is σ/√(2n), which is 0.03 here.
    assert abe.loc["floor", "white"] == abe.loc["floor", "clipped"] < 0.1
    # The others measure what clipping leaves, so their error is of another order.
    assert 10 * abe.loc["adaptive", "clipped"] < abe["clipped"].drop(["adaptive", "floor"]).min()
    assert read_image("out/error-sigma.png").std() > 0 < read_image("out/error-time.png").std()


def test_the_noise_depends_on_the_seed_and_not_on_the_rest_of_the_run(toolkit, photos):
    def estimates(*options):
        assert toolkit(*BENCH, "--dataset", photos, "--noise", "white", *options).status == 0
        return pd.read_csv("out/scores.csv").query("method == 'immerkaer' and sigma == 15")["estimate"].tolist()

    alone = estimates("--methods", "immerkaer", "--sigmas", 15, "--trials", 2)
    assert len(set(alone)) == 4
    assert estimates("--methods", "adaptive,immerkaer") == alone[::2]
    assert estimates("--methods", "immerkaer", "--seed", 1) != alone[::2]


def test_a_rerun_reuses_all_but_the_photo_that_changed(toolkit, photos):
    command = (*BENCH, "--dataset", photos, "--methods", "gradient1", "--noise", "white")
    toolkit(*command)
    before = pd.read_csv("out/scores.csv").query("method != 'floor'").groupby("image")["estimate"].mean()
    write_image(photos / "rocket.png", noisy(30))
    assert "Reused 1 of 2" in toolkit(*command).err
    after = pd.read_csv("out/scores.csv").query("method != 'floor'").groupby("image")["estimate"].mean()
    assert after["coffee"] == before["coffee"] and after["rocket"] > before["rocket"] + 10


def test_failures_are_named_and_keep_their_rows(toolkit, photos):
    write_image(photos / "small.png", noisy(0, (40, 40, 3)))
    (photos / "broken.png").write_bytes(b"no")
    run = toolkit(*BENCH, "--dataset", photos, "--methods", "ivhc,adaptive", "--noise", "white", "--sigmas", 10)
    assert run.status == 1
    assert "ivhc on photos (small)" in run.out
    assert "cannot read photos/broken.png" in run.out
    counts = pd.read_csv("out/summary.csv").set_index("method").loc[["ivhc", "adaptive"], ["n", "failed"]]
    assert counts.to_numpy().tolist() == [[2, 1], [3, 0]]


def test_a_run_in_which_everything_fails_still_reports(toolkit):
    write_image("dots/dot.png", np.zeros((1, 1, 3)))
    run = toolkit(*BENCH, "--dataset", "dots", "--methods", "liu", "--noise", "camera")
    assert run.status == 1
    assert "liu needs at least" in run.out


def test_real_noise_is_scored_against_the_reference(toolkit):
    write_image("pairs/noisy/a.png", noisy(7))
    write_image("pairs/gt/a.png", noisy(0))
    assert toolkit(*BENCH, "--dataset", "pairs", "--methods", "adaptive", "--noise", "real,white").status == 0
    summary = pd.read_csv("out/summary.csv")
    assert summary.query("noise == 'real'")["sigma"].item() == pytest.approx(7, rel=0.02)
    assert (summary["abe"] < 0.02 * summary["sigma"]).all()  # so the white noise went on the clean side


def test_count_also_limits_the_real_noise_that_stands_in(toolkit, photos, data_home):
    data_home("polyu")
    assert "polyu, 1 photo" in toolkit(*BENCH, "--dataset", photos, "--noise", "real", "--count", 1).out


def test_nai2s_table_stands_apart_and_the_best_is_marked(toolkit, photos):
    lines = toolkit(*BENCH, "--dataset", photos, "--noise", "white", "--methods", "gradient1,adaptive").out.splitlines()
    assert [line.split()[0] for line in lines if "least error" in line] == ["adaptive"]
    _measured, published = (line.split() for line in lines if line.startswith("gradient1 "))
    assert published[1:5] == ["0.409", "0.201", "0.137", "0.104"] and any("NAI2's estimator" in x for x in lines)


def test_camera_noise_hardly_clips(photos):
    cases = list(camera(Item("a", photos / "coffee.png"), Settings((), 3, 0, 1, False)))
    assert len({case.truth for case in cases}) == 6
    assert all(np.isin(case.image, (0, 1)).mean() < 0.01 and case.truth > 1 for case in cases)


def test_a_cluster_gives_the_same_estimates(toolkit, photos):
    distributed = pytest.importorskip("distributed")
    command = ("bench", "noise-est", "--dataset", photos, "--methods", "adaptive")
    toolkit(*command, "--out", "here")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        assert toolkit(*command, "--out", "there", "--scheduler", cluster.scheduler_address).status == 0
    here, there = (pd.read_csv(f"{name}/scores.csv")["estimate"].tolist() for name in ("here", "there"))
    assert there == pytest.approx(here, rel=1e-5)


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (("--methods", "chan"), "chen"),
        (("--noise", "pink"), "white"),
        (("--noise", "real"), "PolyU-Real-World"),
        (("--sigmas", "5,x"), "numbers"),
        (("--sigmas", "-5"), "0 to 255"),
        (("--sigmas", "nan"), "0 to 255"),
        (("--brightness", "0"), "above 0"),
        (("--device", "cuda:99"), "cuda:99"),
    ],
)
def test_mistakes_are_one_line(toolkit, photos, options, word):
    assert toolkit(*BENCH, "--dataset", photos, *options).refused(word)
    assert not Path("out").exists()


def test_noise_shows_any_depth_on_the_0_255_scale(toolkit):
    write_image("in/deep [1].png", noisy(6))
    write_image("in/夜/grey.PNG", np.rint(255 * noisy(12, (96, 128))).astype(np.uint8))
    rows = json.loads(toolkit("noise", "in", "--json").out)
    assert [row["sigma"] for row in rows] == pytest.approx([6, 12], rel=0.03)
    table = toolkit("noise", "in").out
    assert all(row["image"] in table and f"{row['sigma']:.2f}" in table for row in rows)


def test_noise_names_what_it_cannot_measure_and_does_the_rest(toolkit):
    write_image("in/good.png", noisy(6))
    write_image("in/dot.png", noisy(6, (1, 1, 3)))
    Path("in/broken.jpg").write_bytes(b"no")
    run = toolkit("noise", "in", "--json")
    assert run.status == 2
    assert [Path(row["image"]).name for row in json.loads(run.out)] == ["good.png"]
    assert "broken.jpg" in run.err
    assert "dot.png: adaptive needs at least 16×16" in run.err


def test_noise_plots_curves_and_does_not_read_them_back(toolkit):
    for name in ("a.png", "a.tif", "$夜$.png"):
        write_image(name, noisy(6) * [1, 0.5, 1])
    assert "green sigma" in toolkit("noise", ".", "--curve").out
    rows = json.loads(toolkit("noise", ".", "--curve", "--json").out)
    assert len({row["plot"] for row in rows}) == len(rows) == 3
    assert read_image(rows[0]["plot"]).std() > 0
    assert np.mean(rows[0]["curve"]["green"]["sigma"]) == pytest.approx(3, rel=0.05)


def test_noise_never_plots_over_an_input(toolkit):
    write_image("in/a.png", noisy(6))
    write_image("in/a.curve.png", noisy(6))
    assert toolkit("noise", "in", "--curve", "--out", "in").refused("would be overwritten")


def test_the_noisy_copies_do_not_depend_on_the_cores(photos, monkeypatch):
    item, settings, found = load_dataset(photos).items[0], Settings((5, 10, 15, 20, 25), 2, 0, 1, False), []
    for cores in 1, 3:
        monkeypatch.setattr(sources, "core_count", lambda cores=cores: cores)
        copies = sources.NOISES["white"].images(item, settings)
        found.append([(one.trial, one.truth, one.drawn, one.image.tobytes()) for one in copies])
    assert found[0] == found[1] and len(found[0]) == 10
    clean = read_image(item.low) / 255
    for *_, drawn, image in found[0]:
        assert drawn == pytest.approx(255 * (np.frombuffer(image, np.float32) - clean.ravel()).std())
