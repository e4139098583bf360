"""The style of every figure, and the drawings of results that seaborn lacks."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sdpkit._output.text import COLOURS, style_of
from sdpkit.evaluation import friedman
from sdpkit.report._printed import numbers


def use_style() -> None:
    """Set matplotlib's defaults. Text is never read as a formula, so names can hold `$`."""
    # A letter that the font lacks is drawn as a box, which the reader sees without a warning.
    warnings.filterwarnings("ignore", "Glyph .* missing from font")
    sns.set_theme("notebook", "whitegrid", COLOURS, font="DejaVu Sans", font_scale=0.85)
    plt.style.use(Path(__file__).with_name("figures.mplstyle"))


def short(name: str, width: int = 34) -> str:
    """Cut the middle out of a name that would crowd a figure."""
    return name if len(name) <= width else f"{name[: width // 2]}…{name[-((width - 1) // 2) :]}"


def dots(cells: pd.DataFrame, by: str, xlabel: str, panel: str = "") -> Figure:
    """Plot compared cells beside the printed ones: a row for each `by`, in any `panel`s."""
    labels, protocols = list(cells[by].unique()), list(cells["protocol"].unique())
    panels = dict(list(cells.groupby(panel, sort=False))) if panel else {"": cells}
    figure, axes = _rows(labels, list(panels), xlabel, max(0.3, 0.12 * len(protocols)))
    step = min(0.27, 0.8 / len(protocols))
    for ax, part in zip(axes, panels.values(), strict=True):
        for at, protocol in enumerate(protocols):
            own, style = part[part["protocol"] == protocol], style_of(protocol, at)
            height = own[by].map(labels.index) + step * (at - (len(protocols) - 1) / 2)
            ax.hlines(height, own["low"], own["high"], color=style["color"])
            ax.plot(own["value"], height, ls="", ms=5, label=protocol, **style)
            if not at and len(sources := own["source"][numbers(own).notna()]):
                ax.plot(numbers(own), height, ls="", label=sources.iloc[0], **style_of("printed"))
    lines = {str(line.get_label()): line for ax in axes for line in ax.lines}
    figure.legend(lines.values(), lines.keys(), loc="outside upper right", ncols=5)
    return figure


def gaps(intervals: pd.DataFrame, xlabel: str, focus: Sequence[str] = ()) -> Figure:
    """Plot each `difference`, `low` and `high`, indexed by panel and method. `focus` stands out."""
    panels, methods = (list(intervals.index.unique(level)) for level in (0, 1))
    figure, axes = _rows(methods, panels, xlabel, 0.26)
    heights, colours = range(len(methods)), [COLOURS[name in focus] for name in methods]
    for ax, panel in zip(axes, panels, strict=True):
        part = intervals.loc[panel].reindex(methods)
        ax.axvline(0, color="#444444", linewidth=1)
        ax.hlines(heights, part["low"], part["high"], colors=colours)
        ax.scatter(part["difference"], heights, c=colours, s=22, zorder=3)
    return figure


def _rows(names: list[str], panels: list[str], xlabel: str, inches: float) -> tuple[Figure, Any]:
    """Return a figure of titled panels, up to four across, that each have a band for each name."""
    down, across = -(-len(panels) // 4), min(len(panels), 4)
    size = max(7.5, 3 + 1.7 * across), down * (0.7 + inches * len(names)) + 0.5
    figure = plt.figure(figsize=size, layout="constrained")
    figure.supxlabel(xlabel, size="medium")
    for at, title in enumerate(panels):
        ax = figure.add_subplot(down, across, at + 1, title=short(title, 24))
        ax.set_yticks(range(len(names)), [short(name) * (at % across == 0) for name in names])
        ax.set_ylim(len(names) - 0.5, -0.6)
        ax.grid(False, axis="y")
        for odd in range(1, len(names), 2):
            ax.axhspan(odd - 0.5, odd + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
    return figure, figure.axes


def critical_difference(scores: pd.DataFrame, ax: Axes, *, focus: str = "") -> None:
    """Draw the mean ranks of a set × method table. A bar joins those that cannot be told apart."""
    from scikit_posthocs import critical_difference_diagram

    ranks, p, critical, _ = friedman(scores)
    alike = ranks.apply(lambda rank: (ranks - rank).abs() <= critical) | (p >= 0.05)
    note = f"Friedman p = {p:.2g}, critical difference {critical:.2f}"
    ax.set(xlabel="No test: too few methods or data sets" if pd.isna(p) else note)
    ax.grid(False)
    if ranks.notna().all():
        critical_difference_diagram(
            ranks,
            alike.astype(float),  # as p-values
            ax=ax,
            label_fmt_left="{label}  {rank:.2f} ",
            label_fmt_right=" {rank:.2f}  {label}",
            color_palette=dict.fromkeys(ranks.index, "#444444") | {focus: COLOURS[0]},
            crossbar_props={"color": COLOURS[1], "linewidth": 3},
            elbow_props={"linewidth": 0.9},
        )
