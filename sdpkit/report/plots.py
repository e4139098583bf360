"""The style of every figure, and the drawings that take more than a few lines."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sdpkit._output.style import COLOURS, SOURCES
from sdpkit._output.text import number
from sdpkit.report._printed import numbers

_TRACE_HEADS = {
    "follows": "follows",
    "flagged": "predicts",
    "outcome": "outcome",
    "tentative_auc": "tentative\nAUC",
    "found": "test\nresult",
    "defective": "truth",
    "actual_auc": "actual\nAUC",
}


def use_style() -> None:
    """Set matplotlib's defaults. Text is never read as a formula, so names can hold `$`."""
    # A letter that the font lacks is drawn as a box, which the reader sees without a warning.
    warnings.filterwarnings("ignore", "Glyph .* missing from font")
    rc = {
        "figure.figsize": (7.5, 4),
        "figure.constrained_layout.use": True,
        "grid.color": "#e6e6e6",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "text.parse_math": False,
        "pdf.fonttype": 42,
    }
    sns.set_theme("notebook", "whitegrid", COLOURS, font="DejaVu Sans", font_scale=0.85, rc=rc)


def short(name: str, width: int = 34) -> str:
    """Cut the middle out of a name that would crowd a figure.

    >>> short("billing service, release 2", 15)
    'billing…lease 2'
    """
    return name if len(name) <= width else f"{name[: width // 2]}…{name[-((width - 1) // 2) :]}"


def dots(cells: pd.DataFrame, by: str, xlabel: str | Mapping[str, str]) -> Figure:
    """Plot compared cells, a row for each of `by`: ours, with its range, and the printed number.

    With an `xlabel` for each of several measures, each has a panel.
    """
    labels = list(cells[by].unique())
    panels = {None: xlabel} if isinstance(xlabel, str) else xlabel
    size = 6.5 + len(panels), 1.2 + 0.3 * len(labels)
    figure, axes = plt.subplots(1, len(panels), figsize=size, sharey=True, squeeze=False)
    for ax, (measure, label) in zip(axes[0], panels.items(), strict=True):
        mark_cells(ax, cells if measure is None else cells[cells["measure"] == measure], by, labels)
        ax.set(xlabel=label)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return figure


def mark_cells(
    ax: Axes, cells: pd.DataFrame, by: str, labels: Sequence[str], markersize: float = 5.5
) -> None:
    """Draw compared cells in a band for each of `labels`, which holds a line for each protocol."""
    protocols = cells["protocol"].unique()
    shifts = {name: 0.27 * (i - (len(protocols) - 1) / 2) for i, name in enumerate(protocols)}
    row = cells[by].map(labels.index).to_numpy()
    for protocol, shift in shifts.items():
        own, style = (cells["protocol"] == protocol).to_numpy(), SOURCES[protocol]
        part, height = cells[own], row[own] + shift
        ax.hlines(height, part["low"], part["high"], color=style["color"])
        ax.plot(part["value"], height, ls="", ms=markersize, label=protocol, **style)
    if (printed := numbers(cells)).notna().any():
        height = row + shifts.get("as published", 0)
        ax.plot(printed, height, ls="", ms=markersize + 1.5, label="printed", **SOURCES["printed"])
    for odd in range(1, len(labels), 2):
        ax.axhspan(odd - 0.5, odd + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
    ax.set(
        yticks=range(len(labels)), yticklabels=[*map(short, labels)], ylim=(len(labels) - 0.5, -0.6)
    )
    ax.grid(False, axis="y")


def lines(table: pd.DataFrame, xlabel: str, ylabel: str) -> Figure:
    """Plot a line for each row of a table, against its column labels."""
    figure, ax = plt.subplots(figsize=(7.5, 4.2))
    for i, (_, row) in enumerate(table.iterrows()):
        lap, colour = divmod(i, len(COLOURS))
        dashes, marker = ["-", "--", ":"][lap % 3], "os^v"[lap % 4]
        ax.plot(
            row, color=COLOURS[colour], linestyle=dashes, marker=marker, markersize=4, linewidth=1.2
        )
    ax.set(xlabel=xlabel, ylabel=ylabel, xticks=table.columns)
    names = table.index.map(short)
    figure.legend(ax.lines, names, loc="outside right upper", ncols=1 + len(table) // 20)
    return figure


def trace(steps: pd.DataFrame) -> Figure:
    """Draw the result of `sdpkit.bandit.replay` as a grid. The followed prediction is shaded."""
    followed = steps.xs("followed", axis=1, level="measure")
    steps = steps.copy()
    steps["bandit", "follows"] = followed.idxmax(axis=1).where(followed.any(axis=1), "forced")
    columns = [(w, k) for w in [*followed, "bandit"] for k in _TRACE_HEADS if (w, k) in steps]
    figure, ax = plt.subplots(figsize=(0.72 * (len(columns) + 1), 0.32 * (len(steps) + 3)))
    ax.set(xlim=(-1.5, len(columns) - 0.5), ylim=(len(steps) - 0.5, -3))
    ax.axis("off")

    def write(x: float, y: float, text: str, **style: Any) -> None:
        ax.text(x, y, text, ha="center", va="center", fontsize=9, **style)

    for y, module in enumerate(steps.index):
        write(-1, y, module, weight="bold")
        ax.axhline(y - 0.5, color="#444444" if y == 0 else "#dddddd", linewidth=0.8)
    for who in [*followed, "bandit"]:
        xs = [x for x, column in enumerate(columns) if column[0] == who]
        write(sum(xs) / len(xs), -2.5, "Bandit" if who == "bandit" else f"Arm {who}", weight="bold")
        ax.axvline(xs[0] - 0.5, color="#444444", linewidth=0.8)
    for x, (who, what) in enumerate(columns):
        write(x, -1.25, _TRACE_HEADS[what])
        for y, value in enumerate(steps[who, what]):
            if what in ("flagged", "found", "defective"):
                value = {1: "defect", 0: "clean"}.get(value)
            acted = what == "flagged" and who != "bandit" and followed[who].iloc[y]
            shade = "#cfe6f5" if acted else "#fbdcc4" if value == "forced" else "none"
            write(x, y, number(value, 2), bbox={"facecolor": shade, "edgecolor": "none", "pad": 3})
    return figure


def gaps(intervals: pd.DataFrame, reference: str, focus: str = "") -> Figure:
    """Plot each method's `difference` from a reference with its `low` and `high`.

    The index is measure and method. Each measure has a panel; the methods keep their order.
    """
    measures, methods = (intervals.index.unique(level) for level in (0, 1))
    size = 3 + 2.1 * len(measures), 1 + 0.26 * len(methods)
    figure, axes = plt.subplots(1, len(measures), figsize=size, sharey=True, squeeze=False)
    heights, colours = range(len(methods)), [COLOURS[name == focus] for name in methods]
    for ax, measure in zip(axes[0], measures, strict=True):
        part = intervals.loc[measure].reindex(methods)
        ax.axvline(0, color="#444444", linewidth=1)
        ax.hlines(heights, part["low"], part["high"], colors=colours)
        ax.scatter(part["difference"], heights, c=colours, s=22, zorder=3)
        ax.set(title=measure)
    ax.set(yticks=heights, yticklabels=methods, ylim=(len(methods) - 0.5, -0.5))
    figure.supxlabel(f"Mean difference from {reference}", size="medium")
    return figure
