"""paper.tex, and the names, costs and marks in it."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch
from torch import nn

import lowlight
from lowlight.bench.llie.cost import count_cost
from lowlight.bench.llie.measure import Weights
from lowlight.bench.llie.overlap import saw_scenes
from lowlight.bench.llie.presentation import report
from lowlight.bench.names import citation, method_name
from lowlight.bench.runner import Worker
from lowlight.data.catalogue import data_home, get_entry
from lowlight.datasets import Dataset, Item
from lowlight.methods import ENHANCERS, Method, get_enhancer
from lowlight.metrics import METRICS
from lowlight.synth import synthesize
from lowlight.training import weights

PIXELS = 256 * 256


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(8, 2, batch_first=True)

    def forward(self, image):
        tokens = image[:, 0, :16, :8]
        return image + 0 * self.attention(tokens, tokens, tokens, need_weights=False)[0].sum()


class Leaving(nn.Conv2d):
    def forward(self, image):
        return torch.from_numpy(super().forward(image).numpy() ** 2)


@pytest.mark.parametrize(
    ("method", "params", "multiply_adds"),
    [
        (nn.Conv2d(3, 3, 5, padding=2), 3 * 3 * 25 + 3, 3 * 3 * 25 * PIXELS),
        (Attending(), 4 * (8 * 8 + 8), 4 * 16 * 8 * 8 + 2 * 16 * 16 * 8),
        (Leaving(3, 3, 1), 12, 0),
        (nn.Linear(33, 33), 33 * 34, 0),  # it takes no other width
        ("retinexdip", None, 0),
        (lambda image: 1 / 0, None, 0),
    ],
)
def test_cost_is_right_or_absent(method, params, multiply_adds):
    [row] = count_cost("mine", get_enhancer(method), Worker(torch.device("cpu")))
    assert row.get("params") == params and row.get("gflops", 0) * 1e9 == pytest.approx(multiply_adds)


def dataset(name, split="test"):
    return Dataset(name, [Item("0", Path("low"), Path("high"), (400, 600))], split, get_entry(name))


def present(methods, datasets, metrics, rows):
    """The report of made-up scores."""
    chosen = {one.name: [METRICS[name] for name in metrics] for one in datasets}
    found = dict.fromkeys(methods, Weights())
    return report(datasets, methods, found, chosen, False, 0, False, pd.DataFrame(rows).assign(image="0"))


def test_the_table_ranks_names_and_says_where_each_ran():
    scores = {"nai2": (20.004, 9), "lime": (19.996, 3), "gamma": (19, 2), "my_net": (18, 1)}
    methods = {label: ENHANCERS.get(label, Method(label, "my:net")) for label in scores}
    rows = [
        {"dataset": "mit", "method": label, "psnr": psnr, "loe": loe, "ms": 12.34, "device": "A GPU", "per_second": 500}
        | ({"device": "A CPU", "per_second": None} if label == "lime" else {})
        for label, (psnr, loe) in scores.items()
    ]
    results = present(methods, [dataset("mit")], ["psnr", "loe"], rows)
    table = results.files["paper.tex"]
    for line in (
        r"NAI2 (tuned here)~\cite{llie:nai2} & \textbf{20.00} & 9.0 & -- & -- & 12.3 & 500 \\",
        r"LIME~\cite{llie:lime} & \textbf{20.00} & 3.0 & -- & -- & 12.3\rlap{\textsuperscript{a}} & -- \\",
        r"Gamma & 19.00 & \underline{2.0} &",
        r"my\_net & 18.00 & \textbf{1.0} &",
        r"of FiveK (600$\times$400), on A GPU; a: on A CPU.",
    ):
        assert line in table
    assert re.findall(r"^@\w+\{(.*),", results.files["paper.bib"], re.M) == ["llie:nai2", "llie:lime"]
    assert list(results.summary["device"]) == ["A GPU", "A CPU", "A GPU", "A GPU"]
    assert "on A CPU for lime" in results.text() and "per second" in results.text()


def test_every_built_in_method_has_its_own_name_and_a_paper():
    names = [method_name(name, method) for name, method in ENHANCERS.items()]
    assert len(set(names)) == len(names)
    assert all(citation(method) for method in ENHANCERS.values() if re.search(r"\d{4}", method.paper))
    for method in ENHANCERS.values():
        assert method.as_published or "(" in method_name(method.name, method)
    assert method_name("dawn", ENHANCERS["dawn"].with_weights("other")) == "Dawn (retrained)"
    assert method_name("ours", ENHANCERS["dawn"]) == "ours"


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "bibtex", "pdftotext"])), reason="needs LaTeX and poppler")
@pytest.mark.parametrize(
    ("names", "metrics"), [(["lol"], ["psnr", "ssim", "loe"]), (["lol", "mit", "sice"], [*METRICS][1:])]
)
def test_it_compiles_and_fits_a_two_column_page(names, metrics):
    methods = ENHANCERS | {r"[a]_\b{ 50% & 夜": Method("mine", "my:net")}
    rows = [
        {"dataset": name, "method": label, "ms": 10 + place, "device": "x86_64"}
        | dict.fromkeys(metrics, 20 - place / 9)
        for name in names
        for place, label in enumerate(methods)
    ]
    for name, text in present(methods, list(map(dataset, names)), metrics, rows).files.items():
        Path(name).write_text(text, "utf-8")
    Path("main.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}See \ref{tab:llie}."
        r"\input{paper}\bibliographystyle{plain}\bibliography{paper}\end{document}"
    )
    for program in "pdflatex", "bibtex", "pdflatex", "pdflatex":
        run = subprocess.run([program, "main"], capture_output=True, input=b"")
        assert run.returncode == 0, run.stdout[-800:]
    assert not re.search(rb"undefined|Float too large", run.stdout)
    assert b"Overfull" not in run.stdout.partition(b"main.bbl")[0]
    text = subprocess.run(["pdftotext", "main.pdf", "-"], capture_output=True, encoding="utf-8").stdout
    assert re.search(r"Zero-DCE\+\+ \[\d+\]", text) and "Xiaojie Guo" in text


@pytest.mark.parametrize(
    ("trained_on", "supervised", "scored_on", "expected"),
    [
        ("lol", True, dataset("lol"), "pairs"),
        ("lol", True, dataset("lolv2"), "pairs"),
        ("lol", False, dataset("lol"), "inputs"),
        ("lol", True, dataset("mit"), ""),
        ("mit", True, dataset("mit"), ""),
        ("mit", True, dataset("mit", "validation"), "pairs"),
        ("lol", True, replace(dataset("lol"), entry=None), ""),  # a user's folder of that name
    ],
)
def test_who_saw_the_scenes(trained_on, supervised, scored_on, expected):
    (data_home() / "weights/sci").mkdir(parents=True)
    (data_home() / "weights/sci/medium.pt").write_bytes(b"theirs")
    method = replace(ENHANCERS["sci"], trained_on=(trained_on,), supervised=supervised)
    assert saw_scenes(method, Weights(sha256="0"), scored_on) == expected
    assert not saw_scenes(method.with_weights(method.weights()), Weights(sha256="0"), scored_on)


def test_a_patch_set_has_a_table_and_no_pictures(put_pairs, toolkit):
    put_pairs("set/low/{}.png", "set/high/{}.png")
    synthesize("patches.h5", images="set/high", n=60)
    network = nn.Conv2d(3, 3, 1)
    setattr(
        network, weights.SEEN, {one for item in lowlight.load_dataset("set").checked().items for one in item.digests}
    )
    results = lowlight.benchmark("patches.h5", {"gamma": "gamma", "mine": network}, "psnr", "out")
    assert list(results.summary["saw_scenes"]) == ["", "pairs"] and results.scores["scene"].notna().all()
    assert "synthetic test patches" in Path("out/paper.tex").read_text("utf-8")
    assert "Go to the images" not in Path("out/report.html").read_text("utf-8")
    assert toolkit("figure", "out", "--image", 0, "--out", "figure.png").refused("a set of photos")


def test_weights_that_were_trained_on_the_scenes_are_marked_in_every_table(put_pairs):
    put_pairs(f"{data_home()}/lol/eval15/low/{{}}.png", f"{data_home()}/lol/eval15/high/{{}}.png", range(2))
    network = ENHANCERS["dawn"].load()(ENHANCERS["dawn"].weights())
    training = {"preset": "quick", "steps": 1, "data": "bsds500, lol (paired)"}
    Path("mine.safetensors").write_bytes(weights.encode(network, method="dawn", training=training))
    results = lowlight.benchmark("lol", ["ours=progretinex", "mine=dawn@mine.safetensors"], out="out")
    shipped, mine = pd.read_csv("out/summary.csv").itertuples()
    assert mine.saw_scenes == "pairs" and pd.isna(shipped.saw_scenes)
    assert mine.params == sum(parameter.numel() for parameter in network.parameters()) and mine.gflops > 0
    assert f"{mine.psnr:.2f}‡" in results.text() and "‡ Trained on scenes" in results.text()
    table = Path("out/paper.tex").read_text("utf-8")
    assert (
        table.count(r"\textsuperscript{\ddag{}}") == 2 and r"\ddag{} Trained on scenes" in table and "LOE" not in table
    )
    assert all(metric.legend in Path("out/report.html").read_text("utf-8") for metric in METRICS.values())
