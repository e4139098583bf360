"""One table as HTML and LaTeX. Whatever a name holds, it stays text in both."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._output.text import map_text, number
from sdpkit.report._printed import MISS, NOISE, UNDEFINED, decimals, numbers

Digits = int | Mapping[str, int]
MARKS = {NOISE: "°", MISS: "†"}
PAGE_WIDTH = 96  # characters of a table that fit a printed page
_FILE = Path(__file__).with_name("table.tex")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"°": r"$^\circ$", "†": r"$^\dagger$", "–": "--"}
)


def as_text(table: pd.DataFrame, digits: Digits) -> pd.DataFrame:
    """Format each column, with `digits` for all or by column name."""
    return table.apply(lambda column: column.astype(object).map(_format(digits, column.name)))


def side_by_side(
    cells: pd.DataFrame, rows: Sequence[str], columns: Sequence[str], digits: Digits, ranges: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lay out compared cells with each printed number before ours: as numbers and as text."""
    ours = cells.assign(
        source=cells["protocol"] if cells["protocol"].nunique() > 1 else "rerun",
        text=[_cell_text(cell, digits, ranges) for cell in cells.itertuples()],
    )
    printed = cells[cells["printed"] != ""].drop_duplicates([*rows, *columns])
    printed = printed.assign(text=printed["printed"], value=numbers(printed), status="")
    long = pd.concat([printed.assign(low=np.nan, high=np.nan), ours])
    # Categories keep the order of first appearance, which a pivot would otherwise sort away.
    for key in [*rows, *columns, "source"]:
        long[key] = pd.Categorical(long[key], (long if key == "source" else cells)[key].unique())
    heads = [*columns, "source"] if long["source"].nunique() > 1 else list(columns)
    values, text, status, *ends = (
        long.pivot(index=list(rows), columns=heads, values=kind).sort_index().sort_index(axis=1)
        for kind in ("value", "text", "status", *["low", "high"] * ranges)
    )
    names = [" ".join(map(str, np.ravel(head))) for head in values]
    values = values.set_axis(names, axis=1)
    for end, word in zip(ends, ["low", "high"], strict=False):
        end = end.set_axis(names, axis=1).dropna(axis=1, how="all")
        values = values.join(end.add_suffix(f" {word}"))
    if len(printed):
        values["differs from print"] = [
            "; ".join(
                f"{name} {MARKS[s]}" for name, s in zip(names, row, strict=True) if s in MARKS
            )
            for row in status.to_numpy()
        ]
    return values, text.fillna("–")


def highest(text: pd.DataFrame) -> pd.DataFrame:
    """Say which cells show the highest number of their column."""
    shown = text.apply(lambda c: pd.to_numeric(c.str.rstrip("".join(MARKS.values())), "coerce"))
    return shown == shown.max()


def to_html(text: pd.DataFrame, bold: pd.DataFrame | None = None) -> str:
    """Return a table of strings as HTML, in as many parts as a page's width needs."""
    text = text.set_axis([", ".join(map(str, np.ravel(name))) for name in text.index.to_list()])
    marked = _embolden(map_text(text, html.escape).map(_marked), bold, "<b>", "</b>")
    with pd.option_context("display.max_colwidth", None):
        options: dict[str, Any] = {"escape": False, "index_names": False, "border": 0}
        parts = (marked.iloc[:, part].to_html(justify="right", **options) for part in _parts(text))
        return "\n".join(f'<div class="scroll">{part}</div>' for part in parts)


def to_latex(text: pd.DataFrame, caption: str, bold: pd.DataFrame | None = None) -> str:
    """Return a table of strings as LaTeX, which numbers it. A large one shrinks to the page."""
    text = text.rename_axis(columns=[None] * text.columns.nlevels)
    escaped = map_text(text, lambda cell: cell.translate(_LATEX))
    columns = ["p{5cm}" if longest > 30 else "r" for longest in text.map(len).max()]
    tabular = _embolden(escaped, bold, r"\textbf{", "}").style.to_latex(
        column_format="l" * text.index.nlevels + "".join(columns),
        hrules=True,
        multicol_align="c",
        multirow_align="naive",
    )
    start, middle, end = re.split("CAPTION|TABULAR", _FILE.read_text())
    caption = re.sub(r"^Table \d+\. ", "", caption).translate(_LATEX)
    return start + caption + middle + tabular.rstrip() + end


def _marked(cell: str) -> str:
    cell = f"<mark>{cell}</mark>" if MARKS[MISS] in cell else cell
    if " " not in cell:
        return cell
    wordy = len(cell) > 24 and cell[0].isalpha()
    return f'<span class="{"words" if wordy else "number"}">{cell}</span>'


def _parts(text: pd.DataFrame) -> Iterator[slice]:
    """Divide the columns evenly among the fewest parts that fit, between groups of columns."""
    heads = text.columns.get_level_values(-1).astype(str)
    words = [max(map(len, head.split()), default=0) for head in heads]
    reach = np.cumsum(np.maximum(text.map(len).max().clip(upper=20).fillna(0), words) + 2).tolist()
    room = PAGE_WIDTH - min(max(map(len, text.index), default=0), 24)
    groups = text.columns.get_level_values(0)
    ends = [at for at in range(1, len(groups)) if groups[at] != groups[at - 1]] + [len(groups)]
    start, used = 0, 0
    while start < len(groups):
        aim = (reach[-1] - used) / np.ceil((reach[-1] - used) / room)
        widths = {end: reach[end - 1] - used for end in ends if end > start}
        end = min(widths, key=lambda end: (widths[end] > room, abs(widths[end] - aim)))
        yield slice(start, end)
        start, used = end, reach[end - 1]


def _embolden(text: pd.DataFrame, bold: pd.DataFrame | None, start: str, end: str) -> pd.DataFrame:
    return text if bold is None else text.mask(bold.to_numpy(), start + text + end)


def _cell_text(cell: Any, digits: Digits, ranges: bool) -> str:
    places = digits if cell.printed in ("", UNDEFINED) else decimals(cell.printed)
    shown = _format(places, cell.measure)
    spread = f" ({shown(cell.low)} to {shown(cell.high)})" * (ranges and cell.low < cell.high)
    return shown(cell.shown) + MARKS.get(cell.status, "") + spread


def _format(digits: Digits, name: Any) -> Any:
    """Return how a column's numbers are written. A p-value is never shown as 0."""
    last = str(name[-1] if isinstance(name, tuple) else name)
    places = digits.get(last, 3) if isinstance(digits, Mapping) else digits
    least = 10.0**-places if re.fullmatch(r"p(_value|_holm|_datasets)?", last) and places else 0

    def text(value: Any) -> str:
        tiny = isinstance(value, float) and 0 <= value < least
        return f"< {number(least, places)}" if tiny else number(value, places)

    return text
