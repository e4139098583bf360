"""The style of every figure, and drawings of results."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from sklearn.metrics import roc_curve

from sdpkit._output.style import COLOURS, style_of
from sdpkit.evaluation import friedman
from sdpkit.report._printed import numbers

_INK = "#444444"
_REFERENCE: dict[str, Any] = {"color": "#777777", "linestyle": "--", "linewidth": 1}
_BAR_GAP = 0.45  # between the bars of a critical-difference diagram, in lines of text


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
    size = 6.5 + len(panels), 1.2 + max(0.3, 0.12 * cells["protocol"].nunique()) * len(labels)
    figure, axes = plt.subplots(1, len(panels), figsize=size, sharey=True, squeeze=False)
    for ax, (measure, label) in zip(axes[0], panels.items(), strict=True):
        _mark_cells(
            ax, cells if measure is None else cells[cells["measure"] == measure], by, labels
        )
        ax.set(xlabel=label)
    return _with_legend(figure)


def _mark_cells(
    ax: Axes, cells: pd.DataFrame, by: str, labels: Sequence[str], markersize: float = 5.5
) -> None:
    """Draw compared cells in a band for each of `labels`, which holds a line for each protocol."""
    protocols = cells["protocol"].unique()
    shifts = {
        name: min(0.27, 0.8 / len(protocols)) * (i - (len(protocols) - 1) / 2)
        for i, name in enumerate(protocols)
    }
    row = cells[by].map(labels.index).to_numpy()
    for at, (protocol, shift) in enumerate(shifts.items()):
        own, style = (cells["protocol"] == protocol).to_numpy(), style_of(protocol, at)
        part, height = cells[own], row[own] + shift
        ax.hlines(height, part["low"], part["high"], color=style["color"])
        ax.plot(part["value"], height, ls="", ms=markersize, label=protocol, **style)
    if (printed := numbers(cells)).notna().any():
        height, source = (
            row + shifts.get("as published", 0),
            cells["source"][printed.notna()].iloc[0],
        )
        ax.plot(printed, height, ls="", ms=markersize + 1.5, label=source, **style_of("printed"))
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


def gaps(intervals: pd.DataFrame, xlabel: str, focus: Sequence[str] = ()) -> Figure:
    """Plot each method's `difference` from another, with its `low` and `high`.

    The index is panel and method. The methods keep their order, and those in `focus` stand out.
    """
    measures, methods = (intervals.index.unique(level) for level in (0, 1))
    size = max(7.5, 3 + 2 * len(measures)), 1 + 0.26 * len(methods)
    figure, axes = plt.subplots(1, len(measures), figsize=size, sharey=True, squeeze=False)
    heights, colours = range(len(methods)), [COLOURS[name in focus] for name in methods]
    for ax, measure in zip(axes[0], measures, strict=True):
        part = intervals.loc[measure].reindex(methods)
        ax.axvline(0, color="#444444", linewidth=1)
        ax.hlines(heights, part["low"], part["high"], colors=colours)
        ax.scatter(part["difference"], heights, c=colours, s=22, zorder=3)
        ax.set(title=measure)
    ax.set(yticks=heights, yticklabels=methods.map(short), ylim=(len(methods) - 0.5, -0.5))
    figure.supxlabel(xlabel, size="medium")
    return figure


def ranges(cells: pd.DataFrame, by: str, size: pd.Series) -> Figure:
    """Plot compared cells, a panel for each data set, with the AUC of `size` where it has one."""
    labels = list(cells[by].unique())
    figure, panels = _panels(cells, "dataset", 0.6 + 0.3 * len(labels), "AUC", "")
    for ax, name, rows in panels:
        _mark_cells(ax, rows, by, labels, markersize=4)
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


def stacked(tables: Mapping[str, pd.DataFrame], xlabel: str) -> Figure:
    """Draw a panel for each table, whose rows add up to 100. All have the same rows and columns."""
    first = next(iter(tables.values()))
    size = 7.5, 1.4 + 0.22 * len(first)
    figure, axes = plt.subplots(1, len(tables), figsize=size, sharey=True, squeeze=False)
    for ax, (title, table) in zip(axes[0], tables.items(), strict=True):
        starts = table.cumsum(axis=1) - table
        for name, colour in zip(table, COLOURS, strict=False):
            ax.barh(range(len(table)), table[name], left=starts[name], color=colour, linewidth=0)
        ax.set(title=title, xticks=[0, 50, 100])
        _label(ax, table, xlabel)
    figure.legend(ax.containers, first.columns, loc="outside upper right", ncols=first.shape[1])
    return figure


def grouped(table: pd.DataFrame, xlabel: str, *, chance: float) -> Figure:
    """Draw a marker for each column on each row, and a line at what chance would give."""
    figure, ax = plt.subplots(figsize=(7.5, 1.2 + 0.22 * len(table)))
    for name, colour, marker in zip(table, COLOURS, "os^vDPX", strict=False):
        ax.plot(table[name], np.arange(len(table)), marker, color=colour, label=name, clip_on=False)
    ax.axvline(chance, color="#444444", linestyle="--", linewidth=1, label="chance")
    _label(ax, table, xlabel)
    figure.legend(loc="outside upper right", ncols=table.shape[1] + 1)
    return figure


def boxes(scores: Mapping[str, Mapping[str, pd.DataFrame]]) -> Figure:
    """Draw each set's score and their box, from a set × method table by measure and protocol."""
    figure, axes = plt.subplots(len(scores), figsize=(7.5, 0.6 + 2 * len(scores)), squeeze=False)
    for ax, (measure, tables) in zip(axes[:, 0], scores.items(), strict=True):
        for i, (protocol, table) in enumerate(tables.items()):
            style, places = style_of(protocol, i), np.arange(table.shape[1])
            x, colour = places + 0.34 * (i - (len(tables) - 1) / 2), style["color"]
            size = 2 if len(table) > 4 else 6
            ax.plot(
                np.tile(x, len(table)), np.ravel(table), ls="", ms=size, label=protocol, **style
            )
            if len(table) > 4:  # fewer sets make no box
                box = {"facecolor": (colour, 0.25), "edgecolor": colour}
                plain = dict.fromkeys(["manage_ticks", "showcaps", "showfliers"], False)
                lines = {"medianprops": {"color": "black"}, "whiskerprops": {"color": colour}}
                ax.boxplot(
                    table,
                    positions=x,
                    widths=0.28,
                    patch_artist=True,
                    boxprops=box,
                    **plain,
                    **lines,
                )
        ax.set(xticks=places, xticklabels=table.columns, ylabel=measure)
        ax.grid(False, axis="x")
    return _with_legend(figure)


def rank_panels(scores: Mapping[str, Mapping[str, pd.DataFrame]], focus: str) -> Figure:
    """Draw a critical-difference diagram for each of the tables that `boxes` takes."""
    spaced = ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.15)
    figure = plt.figure(figsize=(9, 2.1 * len(scores)), layout=spaced)
    for row, (measure, tables) in enumerate(scores.items()):
        for column, (protocol, table) in enumerate(tables.items()):
            ax = figure.add_subplot(len(scores), len(tables), 1 + row * len(tables) + column)
            critical_difference(friedman(table), ax, focus=focus)
            ax.set_title(f"{measure}, {protocol}", weight="bold")
    return figure


def bars_and_lines(tables: Mapping[str, pd.DataFrame], bars: str) -> Figure:
    """Draw each table's rows by rising `bars`, with that column as bars and the rest as lines."""
    figure, axes = plt.subplots(1, len(tables), figsize=(9, 3.6), sharey=True, squeeze=False)
    for ax, (title, table) in zip(axes[0], tables.items(), strict=True):
        table = table.sort_values(bars)
        ax.bar(table.index, table[bars], color="#c8c8c8", label=bars)
        for i, (name, line) in enumerate(table.drop(columns=bars).items()):
            ax.plot(line, color=COLOURS[2 + i], marker="os^"[i], label=name)
        ax.set(title=title)
        ax.tick_params(axis="x", labelsize=8)
        ax.grid(False, axis="x")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return figure


def critical_difference(ranking: Any, ax: Axes, *, focus: str = "") -> None:
    """Draw `friedman`'s mean ranks, best on the left, with `focus` in bold.

    A bar joins methods that cannot be told apart. Allow 0.8 inches of height and 0.12 a method.
    """
    ranks, groups, last = ranking.ranks.dropna(), ranking.groups(), max(len(ranking.ranks), 2)
    top, left = 1 + _BAR_GAP * len(groups), math.ceil(len(ranks) / 2)
    margin = 0.04 * (last - 1)
    ax.set(xlim=(1 - margin, last + margin), ylim=(top + left + 0.5, 0), yticks=[])
    ax.set_xticks(range(1, last + 1))
    ax.grid(False)
    ax.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, color=_INK, length=3)
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, color=_INK, bounds=(1, last))

    for place, (name, rank) in enumerate(ranks.items()):
        on_left = place < left
        y = top + (place if on_left else len(ranks) - 1 - place)
        edge = 1 - margin if on_left else last + margin
        colour = COLOURS[0] if name == focus else _INK
        ax.plot([rank, rank, edge], [0, y, y], color=colour, linewidth=0.9, gid=f"method {name}")
        ax.annotate(
            f"{name}  {rank:.2f} " if on_left else f" {rank:.2f}  {name}",
            (edge, y),
            ha="right" if on_left else "left",
            va="center",
            color=colour,
            weight="bold" if name == focus else "normal",
            annotation_clip=False,
        )
    for i, group in enumerate(groups):
        ends = ranks[[group[0], group[-1]]].tolist()
        ax.plot(ends, [_BAR_GAP * (i + 1)] * 2, color=COLOURS[1], linewidth=3, gid=f"group {i}")

    note = (
        "No test: there are too few methods or data sets"
        if math.isnan(ranking.p)
        else f"Friedman p = {ranking.p:.2g}, critical difference {ranking.critical_difference:.2f}"
    )
    ax.text(0.5, 0, note, transform=ax.transAxes, ha="center", va="bottom", size=8, color=_INK)


def _label(ax: Axes, table: pd.DataFrame, xlabel: str) -> None:
    ax.set_yticks(range(len(table)), table.index.map(short))
    ax.set(xlabel=xlabel, xlim=(0, 100), ylim=(len(table) - 0.5, -0.5))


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
    figure.legend(lines.values(), lines.keys(), loc="outside upper right", ncols=min(len(lines), 5))
    return figure
