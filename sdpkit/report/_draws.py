"""Tables and figures for results that vary with the draw of labelled rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from sdpkit.report._printed import MATCH, MISS, NOISE, numbers
from sdpkit.report._tables import MARKS
from sdpkit.report.plots import COLOURS, mark_cells, short

_STATUS = {MATCH: "matched", NOISE: f"inside {MARKS[NOISE]}", MISS: f"outside {MARKS[MISS]}"}
_REFERENCE: dict[str, Any] = {"color": "#777777", "linestyle": "--", "linewidth": 1}


def range_table(cells: pd.DataFrame, rows: Sequence[str]) -> pd.DataFrame:
    """Lay out compared cells: the printed number, then each protocol's mean and range."""
    columns = {}
    for protocol, part in cells.set_index(list(rows)).groupby("protocol", sort=False):
        compared = (part["status"] != "").any()
        if compared:
            columns["printed", "AUC"] = numbers(part)
        for head, column in {"mean": "value", "2.5%": "low", "97.5%": "high"}.items():
            columns[protocol, head] = part[column]
        if compared:
            columns[protocol, "printed is"] = part["status"].map(_STATUS)
    return pd.DataFrame(columns)


def ranges(cells: pd.DataFrame, by: str, size: pd.Series) -> Figure:
    """Plot compared cells, a panel for each data set, with the AUC of `size` where it has one."""
    labels = list(cells[by].unique())
    figure, panels = _panels(cells, "dataset", 0.6 + 0.3 * len(labels), "AUC", "")
    for ax, name, rows in panels:
        mark_cells(ax, rows, by, labels, markersize=4)
        if name in size:
            ax.axvline(size[name], label="size alone", **_REFERENCE)
    return _with_legend(figure)


def roc_curves(predictions: pd.DataFrame) -> Figure:
    """Plot each method's ROC curve from one fold's predictions, a panel for each data set."""
    figure, panels = _panels(predictions, "dataset", 2.4, "False alarms (PF)", "Detection (PD)")
    for ax, _, rows in panels:
        for colour, (method, part) in zip(
            COLOURS, rows.groupby("method", sort=False), strict=False
        ):
            ax.plot(*roc_curve(part["actual"], part["score"])[:2], color=colour, label=method)
        ax.plot([0, 1], [0, 1], label="no information", **_REFERENCE)
        ax.set(aspect="equal", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return _with_legend(figure)


def curves(auc: pd.Series, x: str, panel: str, xlabel: str, *, even: bool = False) -> Figure:
    """Plot each method's mean AUC against the level `x`: on a log scale, or `even`ly spaced."""
    means = auc.groupby([panel, "method", x], sort=False).mean().rename("auc").reset_index()
    ticks = sorted(means[x].unique())
    figure, panels = _panels(means.sort_values(x, kind="stable"), panel, 3.4, xlabel, "Mean AUC")
    for ax, _, rows in panels:
        for colour, method in zip(COLOURS, means["method"].unique(), strict=False):
            part = rows[rows["method"] == method]
            places = part[x].map(ticks.index) if even else part[x]
            ax.plot(places, part["auc"], "o-", color=colour, markersize=4, label=method)
        ax.set_xscale("linear" if even else "log")
        names = [f"{tick:g}".replace("inf", "∞") for tick in ticks]
        ax.set_xticks(range(len(ticks)) if even else ticks, names)
        ax.minorticks_off()
    return _with_legend(figure)


def _panels(
    rows: pd.DataFrame, by: str, height: float, xlabel: str, ylabel: str
) -> tuple[Figure, Iterator[tuple[Axes, str, pd.DataFrame]]]:
    """Return a figure with a titled panel for each value of `by`, up to four across."""
    names, parts = zip(*rows.groupby(by, sort=False), strict=True)
    down = -(-len(names) // 4)
    across = -(-len(names) // down)
    size = (max(8, 1.5 + 2 * across), 0.5 + height * down)
    figure, axes = plt.subplots(down, across, figsize=size, sharex=True, sharey=True, squeeze=False)
    for ax in axes.flat[len(names) :]:
        ax.remove()
    for ax, name in zip(figure.axes, names, strict=True):
        ax.set_title(short(name, 22))
        ax.tick_params(labelbottom=True)
    figure.supxlabel(xlabel, fontsize="medium")
    figure.supylabel(ylabel, fontsize="medium")
    return figure, zip(figure.axes, names, parts, strict=True)


def _with_legend(figure: Figure) -> Figure:
    lines = {str(line.get_label()): line for ax in figure.axes for line in ax.lines}
    figure.legend(lines.values(), lines.keys(), loc="outside upper right", ncols=len(lines))
    return figure
