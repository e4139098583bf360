"""Drawings that compare reducers. Panels are labelled by their tables' keys."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from sdpkit._output.style import COLOURS, SOURCES
from sdpkit.evaluation._statistics import friedman
from sdpkit.reducers._hfdra import HFDRA
from sdpkit.report._ranks import critical_difference
from sdpkit.report.plots import short

MOST_DRAWN = 70  # metrics


def stages(hfdra: HFDRA) -> Figure:
    """Draw a fitted `HFDRA`: its metrics, their clusters and each cluster's components.

    Of a wide table it draws the first clusters only, and says so.
    """
    sizes = np.cumsum([len(members) for members in hfdra.members_])
    clusters = hfdra.members_[: max(1, int((sizes <= MOST_DRAWN).sum()))]
    columns = sorted(column for members in clusters for column in members)
    height = len(columns) + 0.5 * (len(clusters) - 1)
    place = dict(zip(columns, np.linspace(0, height - 1, len(columns)), strict=True))
    figure, ax = plt.subplots(figsize=(7.5, min(0.8 + 0.19 * height, 18)))
    ax.set(xlim=(-0.6, 2.9), ylim=(height, -2.5))
    ax.axis("off")
    part = f"{len(clusters)} of " * (len(clusters) < len(sizes))
    heads = {
        0: f"{hfdra.n_features_in_} metrics",
        1: f"{part}{len(sizes)} clusters by MIC",
        2: f"{sum(hfdra.dimensions_)} kernel components",
    }
    for x, head in heads.items():
        ax.text(x, -1.6, head, ha="center", weight="bold")

    top, outputs = 0.0, iter(hfdra.get_feature_names_out())
    colours = sns.color_palette("colorblind", len(clusters))
    for members, names, kept, colour in zip(
        clusters, hfdra.clusters_, hfdra.dimensions_, colours, strict=False
    ):
        middle = top + (len(members) - 1) / 2
        for y, column, name in zip(top + np.arange(len(members)), members, names, strict=True):
            ax.plot([0, 1, 1.5], [place[column], y, middle], "-o", markevery=[0, 1], c=colour, lw=1)
            ax.text(-0.06, place[column], short(name), ha="right", va="center", size=8)
        ax.plot(1, top, "o", markersize=9, color="black", markerfacecolor="none")
        for y in middle + np.arange(kept) - (kept - 1) / 2:
            ax.plot([1.5, 2], [middle, y], "-^", markevery=[1], markersize=8, c=colour, lw=1)
            ax.text(2.06, y, short(next(outputs)), va="center", size=8)
        top += len(members) + 0.5
    return figure


def boxes(scores: Mapping[str, Mapping[str, pd.DataFrame]]) -> Figure:
    """Draw box plots over data sets, from a data set × method table by measure and protocol."""
    figure, axes = plt.subplots(len(scores), figsize=(7.5, 0.6 + 2 * len(scores)), squeeze=False)
    for ax, (measure, tables) in zip(axes[:, 0], scores.items(), strict=True):
        handles = {}
        for i, (protocol, table) in enumerate(tables.items()):
            colour, places = SOURCES[protocol]["color"], np.arange(table.shape[1])
            handles[protocol] = ax.boxplot(
                table.to_numpy(),
                positions=places + 0.34 * (i - (len(tables) - 1) / 2),
                widths=0.28,
                patch_artist=True,
                manage_ticks=False,
                boxprops={"facecolor": (colour, 0.35), "edgecolor": colour},
                medianprops={"color": "black"},
                flierprops={"markersize": 3, "markeredgecolor": colour},
                whiskerprops={"color": colour},
                showcaps=False,
            )["boxes"][0]
        ax.set(xticks=places, xticklabels=table.columns, ylabel=measure)
        ax.grid(False, axis="x")
    figure.legend(handles.values(), handles, loc="outside upper right", ncols=len(handles))
    return figure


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
