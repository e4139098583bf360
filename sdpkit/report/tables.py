"""One table as HTML and LaTeX. Whatever a name holds, it stays text in both."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from sdpkit.report.printed import MISS, NOISE, decimals
from sdpkit.text import map_text, number

Digits = int | Mapping[str, int]
MARKS = {NOISE: "°", MISS: "†"}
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
            number(
                cell.value,
                decimals(cell.printed) if cell.printed else _digits(digits, cell.measure),
            )
            + MARKS.get(cell.status, "")
            for cell in cells.itertuples()
        ],
    )
    printed = cells[cells["printed"] != ""].drop_duplicates([*rows, *columns])
    printed = printed.assign(
        source="printed", text=printed["printed"], value=pd.to_numeric(printed["printed"])
    )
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


def to_html(text: pd.DataFrame) -> str:
    """Return a table of strings as HTML, with the cells marked as missed highlighted."""
    escaped = map_text(text, html.escape)
    marked = escaped.map(
        lambda cell: f"<mark>{cell}</mark>" if cell.endswith(MARKS[MISS]) else cell
    )
    with pd.option_context("display.max_colwidth", None):
        return marked.to_html(escape=False, index_names=False, border=0, justify="right")


def to_latex(text: pd.DataFrame, caption: str) -> str:
    """Return a table of strings as LaTeX, for the booktabs package."""
    text = text.rename_axis(columns=[None] * text.columns.nlevels)
    return map_text(text, lambda cell: cell.translate(_LATEX)).style.to_latex(
        caption=caption.translate(_LATEX),
        column_format="l" * text.index.nlevels + "r" * text.shape[1],
        hrules=True,
        multicol_align="c",
        multirow_align="naive",
    )


def _digits(digits: Digits, name: Any) -> int:
    return digits.get(name, 3) if isinstance(digits, Mapping) else digits
