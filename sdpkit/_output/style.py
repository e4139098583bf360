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


def style_of(source: str, place: int = 0) -> dict[str, Any]:
    """Return a source's colour and marker. An unknown one goes by its place among those drawn."""
    others = [{"color": COLOURS[3 + i], "marker": marker} for i, marker in enumerate("vPX")]
    return SOURCES.get(source) or (others[(place - 1) % 3] if place else SOURCES["as published"])
