"""The critical-difference diagram of Demšar (2006)."""

import math

from matplotlib.axes import Axes

from sdpkit.evaluation._statistics import FEWEST_PAIRS, Ranking
from sdpkit.report.plots import COLOURS

_INK = "#444444"
_BAR_GAP = 0.45  # in lines of text, the unit of the vertical axis


def critical_difference(ranking: Ranking, ax: Axes, *, focus: str = "") -> None:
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
        f"No test: it needs 3 methods and {FEWEST_PAIRS} data sets"
        if math.isnan(ranking.p)
        else f"Friedman p = {ranking.p:.2g}, critical difference {ranking.critical_difference:.2f}"
    )
    ax.text(0.5, 0, note, transform=ax.transAxes, ha="center", va="bottom", size=8, color=_INK)
