"""The colours and markers of every figure and page."""

from typing import Any

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
SOURCES: dict[str, dict[str, Any]] = {
    "printed": {"color": "#000000", "marker": "D", "markerfacecolor": "none"},
    "as published": {"color": "#D55E00", "marker": "o"},
    "as described": {"color": "#009E73", "marker": "^"},
    "leak-free": {"color": "#0072B2", "marker": "s"},
}
