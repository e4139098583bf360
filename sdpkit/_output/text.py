"""How results look: numbers as text, tables as CSV, and the colours of their sources."""

from typing import Any

import numpy as np
import pandas as pd


def number(value: Any, digits: int) -> str:
    """Format a value as papers do, with halves rounded away from zero."""
    if np.ndim(value) == 0 and pd.isna(value):
        return "–"
    return f"{value * (1 + 1e-12):z.{digits}f}" if isinstance(value, float) else str(value)


def to_csv(table: pd.DataFrame, *, index: bool = True) -> bytes:
    """Return a table with one header row. Text that a spreadsheet would run gets a leading '."""
    heads = [" ".join(map(str, h)) if isinstance(h, tuple) else h for h in table.columns]
    inert = map_text(
        table.set_axis(heads, axis=1),
        lambda cell: f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell,
    )
    return inert.to_csv(index=index, lineterminator="\n").encode()


def map_text(table: pd.DataFrame, change: Any) -> pd.DataFrame:
    """Apply `change` to every string: cells, labels and the names of the row labels."""

    def if_text(value: Any) -> Any:
        return change(value) if isinstance(value, str) else value

    table = table.map(if_text).rename(index=if_text, columns=if_text)
    return table.rename_axis(index=[if_text(name) for name in table.index.names])


# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
SOURCES: dict[str, dict[str, Any]] = {
    "printed": {"color": "#000000", "marker": "D", "markerfacecolor": "none"},
    "as published": {"color": "#D55E00", "marker": "o"},
    "as described": {"color": "#009E73", "marker": "^"},
    "leak-free": {"color": "#0072B2", "marker": "s"},
}


def style_of(source: str, place: int = 0) -> dict[str, Any]:
    """Return a source's colour and marker. An unknown one goes by its place among those drawn."""
    others = [{"color": COLOURS[3 + i], "marker": marker} for i, marker in enumerate("vPX")]
    return SOURCES.get(source) or (others[(place - 1) % 3] if place else SOURCES["as published"])
