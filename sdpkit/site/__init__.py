"""Offline HTML pages, built from executed notebooks without computing anything."""

import csv
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from nbconvert.filters import markdown2html_mistune, strip_ansi

from sdpkit.errors import UsageError
from sdpkit.files import write_whole
from sdpkit.results import read_run
from sdpkit.style import SOURCES

_OWN_FILES = {
    "index.html": b'<meta name="generator" content="sdpkit">',
    "headline.svg": b'class="sdpkit"',
}
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"markdown": markdown2html_mistune, "strip_ansi": strip_ansi}


def build(out: Path) -> Path:
    """Write the page of each executed notebook under `out`, and the index. Return the index."""
    check_index(out)
    pages = [
        _read(folder, run)
        for folder in sorted(path.parent for path in out.glob("*/notebook.ipynb"))
        if (run := read_run(folder))
    ]
    if not pages:
        raise UsageError(f"{out} holds no results. Make some with `sdpkit reproduce --out {out}`.")
    papers = [page for page in pages if page["run"]["citation"]]
    others = [page for page in pages if not page["run"]["citation"]]
    notices: dict[str, list[str]] = {}
    for run in (page["run"] for page in pages if page["run"]["notice"]):
        notices.setdefault(run["notice"], []).append(run["title"])
    files = {out / page["folder"] / "index.html": _render("paper.html", **page) for page in pages}
    files[out / "headline.svg"] = _render("headline.svg", papers=papers, sources=SOURCES)
    files[out / "index.html"] = _render("index.html", papers=papers, others=others, notices=notices)
    write_whole(files)
    return out / "index.html"


def check_index(out: Path) -> None:
    """Refuse to replace a file of the index that the kit did not write."""
    for name, signature in _OWN_FILES.items():
        if (path := out / name).exists() and signature not in path.read_bytes():
            raise UsageError(f"{path} is not an sdpkit report. Move it, or choose another folder.")


def _read(folder: Path, run: dict[str, Any]) -> dict[str, Any]:
    try:
        title, *cells = nbformat.read(folder / "notebook.ipynb", as_version=4).cells
    except ValueError as error:
        raise UsageError(f"{folder / 'notebook.ipynb'} is damaged; reproduce it again.") from error
    claims: dict[str, dict[str, Any]] = {}
    with (folder / "claims.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            claims.setdefault(row["claim"], {})[row["protocol"]] = row
    sections = {
        cell.id: heading[1]
        for cell in cells
        if cell.cell_type == "markdown" and (heading := re.match(r"## (.+)", cell.source))
    }
    points = {}
    for source, text in {
        "printed": run["headline"]["printed"],
        **run["headline"]["values"],
    }.items():
        with suppress(ValueError):
            points[source] = float(text)
    return {
        "folder": folder.name,
        "run": run,
        "title": title,
        "cells": _merge_folds(cells),
        "claims": claims,
        "protocols": list({protocol: None for rows in claims.values() for protocol in rows}),
        "sections": sections,
        "points": points,
    }


def _merge_folds(cells: list[Any]) -> list[Any]:
    """Join each code cell that shows nothing with the next, so that they fold as one."""
    merged: list[Any] = []
    for cell in cells:
        if cell.cell_type == "code" and merged and merged[-1].get("outputs") == []:
            cell.source = f"{merged.pop().source}\n\n{cell.source}"
        merged.append(cell)
    return merged


def _render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode()
