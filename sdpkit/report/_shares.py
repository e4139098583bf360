"""Drawings of percentages, with a row for each data set or metric."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sdpkit._output.style import COLOURS
from sdpkit.report.plots import short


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


def _label(ax: Axes, table: pd.DataFrame, xlabel: str) -> None:
    ax.set_yticks(range(len(table)), table.index.map(short))
    ax.set(xlabel=xlabel, xlim=(0, 100), ylim=(len(table) - 0.5, -0.5))
