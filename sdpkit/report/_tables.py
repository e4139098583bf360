"""One table as HTML and LaTeX. Whatever a name holds, it stays text in both."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from sdpkit._output.text import map_text, number
from sdpkit.report._printed import MISS, NOISE, UNDEFINED, decimals, numbers

Digits = int | Mapping[str, int]
MARKS = {NOISE: "°", MISS: "†"}
_FLOAT = r"""\begin{table}
\caption{%s}
\providecommand{\resizebox}[3]{#3}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%s}
\end{table}
"""
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"°": r"$^\circ$", "†": r"$^\dagger$", "–": "--"}
)


def as_text(table: pd.DataFrame, digits: Digits) -> pd.DataFrame:
    """Format each column, with `digits` for all or by column name."""
    return table.apply(lambda column: column.map(number, digits=_digits(digits, column.name)))


def side_by_side(
    cells: pd.DataFrame, rows: Sequence[str], columns: Sequence[str], digits: Digits
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lay out compared cells with each printed number before ours: as numbers and as text."""
    ours = cells.assign(
        source=cells["protocol"] if cells["protocol"].nunique() > 1 else "rerun",
        text=[
            number(cell.shown, _cell_digits(cell, digits)) + MARKS.get(cell.status, "")
            for cell in cells.itertuples()
        ],
    )
    printed = cells[cells["printed"] != ""].drop_duplicates([*rows, *columns])
    printed = printed.assign(source="printed", text=printed["printed"], value=numbers(printed))
    long = pd.concat([printed, ours])
    # Categories keep the order of first appearance, which a pivot would otherwise sort away.
    for key in [*rows, *columns, "source"]:
        long[key] = pd.Categorical(long[key], (long if key == "source" else cells)[key].unique())
    heads = [*columns, "source"] if long["source"].nunique() > 1 else list(columns)
    values, text = (
        long.pivot(index=list(rows), columns=heads, values=kind).sort_index().sort_index(axis=1)
        for kind in ("value", "text")
    )
    return values, text.fillna("–")


def highest(text: pd.DataFrame) -> pd.DataFrame:
    """Say which cells show the highest number of their column."""
    shown = text.apply(lambda c: pd.to_numeric(c.str.rstrip("".join(MARKS.values())), "coerce"))
    return shown == shown.max()


def to_html(text: pd.DataFrame, bold: pd.DataFrame | None = None) -> str:
    """Return a table of strings as HTML, with the cells marked as missed highlighted."""
    escaped = map_text(text, html.escape)
    marked = escaped.map(
        lambda cell: f"<mark>{cell}</mark>" if cell.endswith(MARKS[MISS]) else cell
    )
    marked = _embolden(marked, bold, "<b>", "</b>")
    with pd.option_context("display.max_colwidth", None):
        return marked.to_html(escape=False, index_names=False, border=0, justify="right")


def to_latex(text: pd.DataFrame, caption: str, bold: pd.DataFrame | None = None) -> str:
    """Return a table of strings as LaTeX for booktabs. With graphicx, a wide one shrinks."""
    text = text.rename_axis(columns=[None] * text.columns.nlevels)
    escaped = map_text(text, lambda cell: cell.translate(_LATEX))
    columns = ["p{5cm}" if longest > 30 else "r" for longest in text.map(len).max()]
    tabular = _embolden(escaped, bold, r"\textbf{", "}").style.to_latex(
        column_format="l" * text.index.nlevels + "".join(columns),
        hrules=True,
        multicol_align="c",
        multirow_align="naive",
    )
    return _FLOAT % (caption.translate(_LATEX), tabular.rstrip())


def _embolden(text: pd.DataFrame, bold: pd.DataFrame | None, start: str, end: str) -> pd.DataFrame:
    return text if bold is None else text.mask(bold.to_numpy(), start + text + end)


def _cell_digits(cell: Any, digits: Digits) -> int:
    unprinted = cell.printed in ("", UNDEFINED)
    return _digits(digits, cell.measure) if unprinted else decimals(cell.printed)


def _digits(digits: Digits, name: Any) -> int:
    return digits.get(name, 3) if isinstance(digits, Mapping) else digits
