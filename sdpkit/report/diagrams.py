"""Drawings of a method, made from its fitted objects."""

import textwrap
from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sdpkit._output.style import COLOURS
from sdpkit.report.plots import short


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
