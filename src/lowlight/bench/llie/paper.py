"""paper.tex, the one table of a paper: methods against datasets × metrics, with their cost. And its paper.bib."""

import math
import string
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ...datasets import Dataset
from ...methods import Method
from ...metrics import METRICS, Metric
from ...support.wording import size_of
from ..escaping import escape_latex
from ..names import bibliography, citation, dataset_name, method_name, metric_name
from ..tables import latex_row
from .cost import GFLOPS_NOTE
from .measure import Metrics
from .overlap import MARKS, explain_marks

PAPER_FILES = ("paper.tex", "paper.bib")
USUAL_METRICS = ("psnr", "ssim")  # what a paired set shows when all the built-in ones were run
NARROW = 6  # this many columns of figures fit in one column of the page
DASH = "--"


def paper_files(
    summary: pd.DataFrame, datasets: Sequence[Dataset], methods: Mapping[str, Method], metrics: Metrics
) -> dict[str, str]:
    """`summary` has a row for each dataset and method, with no means that are over only some of the images."""
    rows = {one.name: summary[summary["dataset"] == one.name].set_index("method").loc[[*methods]] for one in datasets}
    shown = {name: _usual(some) for name, some in metrics.items()}
    timed = next((one for one in datasets if rows[one.name]["ms"].notna().any()), datasets[0])
    costs, cost_notes = _costs(rows[timed.name], timed)
    groups = [("", {"Method": [_cite(label, method) for label, method in methods.items()]})]
    for dataset in datasets:
        columns = {_heading(metric): _ranked(rows[dataset.name], metric) for metric in shown[dataset.name]}
        groups.append((escape_latex(dataset_name(dataset)), columns))
    groups += [(unit, {heading: cells}) for (unit, heading), cells in costs.items()]
    notes = [
        *explain_marks(summary["saw_scenes"]),
        *_metric_notes(metric for some in shown.values() for metric in some),
        *cost_notes,
        *_method_notes(summary, datasets, methods),
        *map(_dataset_note, datasets),
    ]
    return dict(zip(PAPER_FILES, [_table(groups, len(datasets), notes), bibliography(methods.values())], strict=True))


def _table(groups: Sequence[tuple[str, Mapping[str, list[str]]]], datasets: int, notes: Iterable[str]) -> str:
    """Each group is a heading over its columns: the names, then the `datasets`, then each cost."""
    columns = [[heading, *cells] for _, group in groups for heading, cells in group.items()]
    headings, *body = map(latex_row, zip(*columns, strict=True))
    titles, rules, first = [title for title, _ in groups], [], 2
    for place, (title, group) in enumerate(groups[1 : 1 + datasets], 1):
        titles[place] = rf"\multicolumn{{{len(group)}}}{{c}}{{{title}}}"
        rules.append(rf"\cmidrule(lr){{{first}-{first + len(group) - 1}}}")
        first += len(group)
    environment = "table" if len(columns) - 1 <= NARROW else "table*"
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}, and paper.bib. The benchmark writes this file again: edit a copy.",
        rf"\begin{{{environment}}}[!t]",
        r"\caption{Low-light enhancement. The best score is in \textbf{bold} and the second \underline{underlined}.}",
        r"\label{tab:llie}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\smallskip",
        rf"\sbox0{{\begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}",
        r"\toprule",
        latex_row(titles),
        "".join(rules),
        headings,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi",
        r"\ifdim\dimexpr\ht0+\dp0>0.75\textheight\sbox0{\resizebox*{!}{0.75\textheight}{\usebox0}}\fi",
        r"\usebox0\par\smallskip",
        r"{\scriptsize\raggedright",
        *map(escape_latex, notes),
        r"\par}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _usual(metrics: Sequence[Metric]) -> Sequence[Metric]:
    return [METRICS[name] for name in USUAL_METRICS] if list(metrics) == list(METRICS.values()) else metrics


def _heading(metric: Metric) -> str:
    return escape_latex(metric_name(metric.name) + metric.arrow)


def _cite(label: str, method: Method) -> str:
    name, key = escape_latex(method_name(label, method)), citation(method)
    return rf"{name}~\cite{{{key}}}" if key else name


def _raised(mark: str) -> str:
    """It takes no room, so that the digits of a column stay in line."""
    return rf"\rlap{{\textsuperscript{{{escape_latex(mark)}}}}}" if mark else ""


def _ranked(rows: pd.DataFrame, metric: Metric) -> list[str]:
    """Scores that print alike share a rank."""
    texts = rows[metric.name].dropna().map(f"{{:.{metric.digits}f}}".format)
    ranks = texts.astype(float).rank(method="min", ascending=not metric.higher_is_better)
    styles = {1: r"\textbf{%s}", 2: r"\underline{%s}"} if len(texts) > 1 else {}
    return [
        styles.get(int(ranks[label]), "%s") % texts[label].replace("-", "$-$") + _raised(MARKS.get(seen, ""))
        if label in texts
        else DASH
        for label, seen in rows["saw_scenes"].items()
    ]


def _figures(values: pd.Series) -> list[str]:
    """Three digits of each, as costs differ by orders of magnitude."""
    return [f"{x:.{max(0, 2 - math.floor(math.log10(x)))}f}" if x > 0 else DASH for x in values.astype(float)]


def _costs(rows: pd.DataFrame, dataset: Dataset) -> tuple[dict[tuple[str, str], list[str]], list[str]]:
    """Each column under its two lines of heading, and the notes. Times from another device than most get a letter."""
    columns = {("Params", "(K)"): "params", ("", "GFLOPs"): "gflops", ("Time", "(ms)"): "ms"}
    if rows["per_second"].notna().any():
        columns["Batched", "(img/s)"] = "per_second"
    cells = {heading: _figures(rows[name] / (1000 if name == "params" else 1)) for heading, name in columns.items()}
    notes = [GFLOPS_NOTE] if rows["gflops"].notna().any() else []
    if devices := list(rows["device"][rows["ms"].notna()].value_counts().index):
        letters = dict(zip(devices[1:], string.ascii_lowercase, strict=False))
        cells["Time", "(ms)"] = [
            time if time == DASH else time + _raised(letters.get(device, ""))
            for time, device in zip(cells["Time", "(ms)"], rows["device"], strict=True)
        ]
        sizes = {item.size for item in dataset.items} if dataset.files else set()
        size = f" ({size_of(sizes.pop())})" if len(sizes) == 1 else ""
        others = "".join(f"; {letter}: on {device}" for device, letter in letters.items())
        notes.append(f"Time: the median per image of {dataset_name(dataset)}{size}, on {devices[0]}{others}.")
    return cells, notes


def _metric_notes(metrics: Iterable[Metric]) -> list[str]:
    """Only for those that papers mean in several ways."""
    unclear = {metric.name: metric.note for metric in metrics if metric.name in ("ssim", "ssim_luma", "psnr_gtmean")}
    return [f"{metric_name(name)}: {note}." for name, note in unclear.items()]


def _method_notes(summary: pd.DataFrame, datasets: Sequence[Dataset], methods: Mapping[str, Method]) -> list[str]:
    """Which rows are not their authors' own work, and why a score is missing."""
    cited = {label: one for label, one in methods.items() if citation(one) and one.family != "dawn"}
    lists = {
        "Reimplemented from the paper": [label for label, one in cited.items() if "our reading" in one.note],
        "Not its authors' weights": [
            label for label, one in cited.items() if (one.recipe or one.shipped) and not one.checkpoint
        ],
        "Failed where no score is given": list(summary["method"][summary["status"] == "failed"].unique()),
    }
    for dataset in datasets:
        rows, name = summary[summary["dataset"] == dataset.name], dataset_name(dataset)
        lists[f"Trained on test images of {name}, so not ranked"] = list(rows["method"][rows["trained_on"] > 0])
    names = {reason: [method_name(label, methods[label]) for label in labels] for reason, labels in lists.items()}
    return [f"{reason}: {', '.join(some)}." for reason, some in names.items() if some]


def _dataset_note(dataset: Dataset) -> str:
    caution = f"; {dataset.entry.note}" if dataset.entry and dataset.entry.note else ""
    return f"{dataset_name(dataset)}{dataset.describe().removeprefix(dataset.name)}{caution}."
