from functools import partial

import pandas as pd
import pytest
from matplotlib.figure import Figure

from lowlight.bench.experiments.trials import Experiment, Outcome, Trial, held_out_set
from lowlight.bench.runner import run
from lowlight.data.images import write_image
from lowlight.datasets import load_dataset


def evaluate(method, dataset, _network, _device):
    for case in dataset.load():
        yield Outcome(method, case, case.low if method == "dark" else case.reference // 2, {"level": case.low.mean()})


def test_an_experiment_over_two_datasets_adds_its_own_columns_tables_and_figures(tmp_path):
    for name, divisor in ("dim", 4), ("black", 40):
        for pair in load_dataset("sample"):
            write_image(f"{name}/high/{pair['name']}.png", clean := pair["clean"][:64, :64])
            write_image(f"{name}/low/{pair['name']}.png", clean // divisor)
    sets = {name: held_out_set(name, "test") for name in ("dim", "black")}
    experiment = Experiment(
        "Two sets",
        {f"Tested ({name}) on": dataset for name, dataset in sets.items()},
        [Trial(method, partial(evaluate, method, one)) for one in sets.values() for method in ("dark", "half")],
        lambda scores: [scores.on(name).table(name, {"dark": "as it is", "half": "half"}) for name in sets],
        pairs=[("half", "dark")],
        figures=lambda _: {"mine": Figure()},
    )
    results = run(experiment.benchmark("two", "quick"), "out")
    summary = pd.read_csv("out/summary.csv", index_col=["dataset", "method"])
    for name, dataset in sets.items():
        mean = sum(pair["low"].mean() for pair in dataset) / len(dataset)
        assert summary.loc[(name, "dark"), "level"] == pytest.approx(mean, rel=1e-4)
    assert summary.loc[("dim", "dark"), "psnr"] > summary.loc[("black", "dark"), "psnr"]
    assert [table.title for table in results.tables][:3] == ["dim", "black", "Paired differences on dim"]
    assert (tmp_path / "out/mine.png").is_file()
