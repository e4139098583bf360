"""Drawings of a method, made from its fitted objects."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sdpkit._output.style import COLOURS
from sdpkit._output.text import number
from sdpkit.reducers import HFDRA
from sdpkit.report.plots import short

MOST_DRAWN = 70  # metrics
_TRACE_HEADS = {
    "follows": "follows",
    "flagged": "predicts",
    "outcome": "outcome",
    "tentative_auc": "tentative\nAUC",
    "found": "test\nresult",
    "defective": "truth",
    "actual_auc": "actual\nAUC",
}


def flow(lanes: Mapping[str, Sequence[str]], shaded: str) -> Figure:
    """Draw each lane as boxes joined by arrows. Boxes whose text starts with `shaded` stand out."""
    width = max(map(len, lanes.values()))
    figure, ax = plt.subplots(figsize=(1.5 * width, 1.3 * len(lanes)))
    ax.set(xlim=(-0.5, width - 0.5), ylim=(len(lanes) - 0.6, -0.55))
    ax.axis("off")
    for y, (lane, boxes) in enumerate(lanes.items()):
        ax.text(-0.42, y - 0.36, lane, weight="bold")
        for x, text in enumerate(boxes):
            fill = "#fbdcc4" if text.startswith(shaded) else "#e8f2f9"
            ax.add_patch(plt.Rectangle((x - 0.42, y - 0.28), 0.84, 0.6, fc=fill, ec="#666666"))
            lines = (textwrap.fill(line, 17) for line in text.splitlines())
            ax.text(x, y + 0.02, "\n".join(lines), ha="center", va="center", fontsize=8.5)
            if x:
                arrow = {"arrowstyle": "->", "color": "#444444"}
                ax.annotate("", (x - 0.42, y), (x - 0.58, y), arrowprops=arrow)
    return figure


def votes(ballots: pd.DataFrame) -> Figure:
    """Draw a true/false table of metrics by voter, with each metric's total."""
    figure, ax = plt.subplots(figsize=(6.5, 0.7 + 0.24 * len(ballots)))
    table = ballots.astype(int).assign(votes=ballots.sum(axis=1))
    marks = ballots.map(lambda voted: "●" * voted).assign(votes=table["votes"].astype(str))
    style = {"cmap": "Blues", "vmin": 0, "vmax": ballots.shape[1], "linewidths": 1, "cbar": False}
    sns.heatmap(table, annot=marks, fmt="", yticklabels=[*map(short, table.index)], ax=ax, **style)
    ax.tick_params(labeltop=True, labelbottom=False, labelrotation=0)
    return figure


def network(weights: Sequence[np.ndarray], inputs: Sequence[str], outputs: Sequence[str]) -> Figure:
    """Draw an `MLP`'s units and weights: blue if positive, and the thicker the larger."""
    sizes = [len(inputs), *(layer.shape[1] for layer in weights)]
    heights = [np.arange(size) - (size - 1) / 2 for size in sizes]
    figure, ax = plt.subplots(figsize=(7.5, min(12, 0.6 + 0.24 * max(sizes))))
    largest = max(np.abs(layer[1:]).max() for layer in weights)
    for x, layer in enumerate(weights):
        links = [[(x, a), (x + 1, b)] for a in heights[x] for b in heights[x + 1]]
        strength = layer[1:].ravel() / largest
        colours = np.where(strength > 0, COLOURS[0], COLOURS[1]).tolist()
        ax.add_collection(LineCollection(links, colors=colours, lw=0.1 + 2 * np.abs(strength)))
    for x, column in enumerate(heights):
        ax.plot([x] * len(column), column, "o", color="#333333", mfc="white", markersize=8)
    for edge, names, side in [(-0.08, inputs, 0), (len(weights) + 0.08, outputs, -1)]:
        for name, height in zip(map(short, names), heights[side], strict=True):
            ax.text(edge, height, name, ha="left" if side else "right", va="center", fontsize=8)
    ax.invert_yaxis()
    ax.axis("off")
    return figure


def confusion(counts: pd.DataFrame) -> Figure:
    """Draw a confusion matrix for each row of a table of tp, fp, fn and tn."""
    figure, axes = plt.subplots(1, len(counts), figsize=(3.6 * len(counts), 2.6), squeeze=False)
    classes = ["defective", "clean"]
    for ax, (title, row) in zip(axes[0], counts[["tp", "fp", "fn", "tn"]].iterrows(), strict=True):
        text = np.reshape([f"{name.upper()}\n{count}" for name, count in row.items()], (2, 2))
        table = pd.DataFrame(row.to_numpy().reshape(2, 2), classes, classes)
        sns.heatmap(table, annot=text, fmt="", cmap="Blues", vmin=0, cbar=False, ax=ax)
        ax.set(title=title, xlabel="Actual", ylabel="Predicted")
    return figure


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
