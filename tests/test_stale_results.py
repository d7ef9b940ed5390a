"""Stored work is reused only if it provably still holds."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from skimage.metrics import peak_signal_noise_ratio

import lowlight
from lowlight import enhance, read_image

# In one process, as starting one takes longer than these commands.
COMMANDS = """
from lowlight.cli import main
for line in (
    "bench llie --dataset set --methods gamma --metrics psnr",
    "enhance set/low --out bright --method gamma",
    "train retinexnet --data set --preset quick --steps 2 --out run",
):
    try:
        main(line.split())
    except SystemExit as end:
        assert not end.code
"""


def test_an_edit_to_the_package_ends_every_kind_of_reuse(checkout, put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(2))

    def run():
        """Whether each command kept its earlier work, and what it gave."""
        done = checkout.python("-c", COMMANDS)
        assert done.status == 0, done.err
        kept = "Reused 2 of 2" in done.err, "up to date" in done.out, "Training again" not in done.err
        psnr = pd.read_csv("results/llie/summary.csv")["psnr"][0]
        return kept, (psnr, read_image("bright/0.png").tobytes(), Path("run/retinexnet.safetensors").read_bytes())

    _, before = run()
    assert run() == ((True, True, True), before)
    with (checkout.root / "src/lowlight/support/arrays.py").open("a") as file:
        file.write("\n_to_float = to_float\nto_float = lambda *arguments: 0.8 * _to_float(*arguments)\n")
    kept, after = run()
    assert not any(kept)
    assert all(old != new for old, new in zip(before, after, strict=True))


def test_an_edit_to_a_module_that_a_users_method_imports_is_scored(checkout, put_pairs, views):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(2))
    Path("mine.py").write_text("from settings.gains import GAIN\ndef run(image):\n    return image * GAIN\n")
    Path("settings").mkdir()
    scores = []
    for gain in "1", "5.0":
        Path("settings/gains.py").write_text(f"GAIN = {gain}\n")
        assert "Reused" not in checkout("bench llie --dataset set --methods mine=mine:run --metrics psnr").err
        scores.append(pd.read_csv("results/llie/summary.csv")["psnr"][0])
    expected = [np.mean([peak_signal_noise_ratio(x, x // 5 * gain) for x in views[:2]]) for gain in (1, 5)]
    np.testing.assert_allclose(scores, expected, rtol=1e-6)


def test_a_cut_or_corrupted_result_is_made_again(toolkit, put_pairs):
    put_pairs("dark/{}.png", None, range(3))
    command = "enhance", "dark", "--out", "bright", "--method", "ii"
    toolkit(*command)
    cut, corrupted = Path("bright/0.png"), Path("bright/1.png")
    cut.write_bytes(cut.read_bytes()[:2000])
    corrupted.write_bytes(corrupted.read_bytes()[:2000] + b"rot" + corrupted.read_bytes()[2003:])
    assert toolkit(*command).out == "bright: 2 written, 1 up to date\n"
    for name in "0.png", "1.png":
        np.testing.assert_array_equal(read_image(f"bright/{name}"), enhance(read_image(f"dark/{name}"), "ii"))


def test_a_users_network_never_resumes_from_another(put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png")
    for bias in 0.0, 9.0:
        torch.nn.init.constant_((network := torch.nn.Conv2d(3, 3, 1)).bias, bias)
        lowlight.train(network, "set", steps=2, out="run")
        assert 0 < (network.bias - bias).abs().max() < 0.01
