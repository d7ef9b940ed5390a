"""The one summariser: from a row for each measurement to a row for each method."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..support.wording import some_of
from .statistics import clear_winner, interval


def summarise(
    scores: pd.DataFrame,
    metrics: Mapping[str, bool],
    *,
    within: Sequence[str] = ("dataset",),
    means: Sequence[str] = (),
    medians: Sequence[str] = (),
    strict: bool = True,
) -> pd.DataFrame:
    """A row for each method within each group: `n`, `failed`, `status`, `error`, and these columns' means and medians.

    `metrics` maps a column to whether higher is better. Each also gets its interval over images (`_low`, `_high`), a
    verdict among the methods that did every image (`_clear`) and, if rows have a seed, its deviation over seeds
    (`_std`). If `strict`, a method that failed on any image has no figures: over fewer images they would mislead.
    Patches of one photo are alike, so rows that have a `scene` count as one for each scene in intervals and verdicts.
    """
    scores = scores.reindex(columns=list(dict.fromkeys([*scores, "error", *metrics, *means, *medians])))
    rows = []
    for key, group in scores.groupby(list(within), sort=False):
        errors = group["error"].notna() & group["error"].astype(bool)
        sound = group[~group["method"].isin(group.loc[errors, "method"])] if strict else group
        figures = [_statistics(sound, name, higher, strict) for name, higher in metrics.items()]
        for method, own in group.groupby("method", sort=False):
            failed = own.loc[errors[own.index], "error"]
            seeds = {"seeds": own["seed"].nunique()} if "seed" in own else {}
            measured = int(own[list(metrics)].notna().any(axis=1).sum()) // seeds.get("seeds", 1)
            row = {**dict(zip(within, key, strict=True)), "method": method, "n": measured, **seeds}
            for by_method in figures:
                row |= by_method.get(method, {})
            own = own[:0] if strict and len(failed) else own
            row |= dict(own[list(means)].astype(float).mean()) | dict(own[list(medians)].astype(float).median())
            status = {"status": "failed" if len(failed) else "ok", "failed": len(failed)}
            rows.append(row | status | {"error": next(iter(failed), "")})
    return pd.DataFrame(rows)


def _statistics(scores: pd.DataFrame, name: str, higher_is_better: bool, strict: bool) -> dict[Any, dict[str, Any]]:
    known = scores.dropna(subset=name)
    if strict:  # an image that no method has a score for counts for none
        lacking = scores[name].isna() & scores["image"].isin(known["image"])
        gaps = set(zip(scores["method"][lacking], scores["image"][lacking], strict=True))
        gaps -= set(zip(known["method"], known["image"], strict=True))
        known = known[~known["method"].isin({method for method, _ in gaps})]
    if known.empty:
        return {}
    unit = "scene" if "scene" in known and known["scene"].notna().all() else "image"
    grid = known.pivot_table(name, index=unit, columns="method").astype(float)
    winner = clear_winner(grid.dropna(axis="columns"), higher_is_better=higher_is_better)
    found = {}
    for method, own in known.groupby("method"):
        low, high = interval(grid[method].dropna())
        found[method] = {name: own[name].mean(), f"{name}_low": low, f"{name}_high": high}
        found[method][f"{name}_clear"] = method == winner
        if "seed" in own:
            found[method][f"{name}_std"] = own.groupby("seed")[name].mean().std()
    return found


def list_failures(scores: pd.DataFrame) -> list[str]:
    """One line for each method, dataset and reason, which names the images unless it hit them all."""
    lines = []
    reasons = scores.reindex(columns=["error", "undefined"]).astype(object).fillna("")
    scores = scores.assign(reason=reasons["error"] + reasons["undefined"])
    for (dataset, method), own in scores.groupby(["dataset", "method"], sort=False):
        for reason, hit in own.groupby("reason", sort=False):
            if reason:
                images = "" if len(hit) == len(own) else f" ({some_of(list(dict.fromkeys(hit['image'])))})"
                lines.append(f"{method} on {dataset}{images}: {reason}")
    return lines
