"""Offline HTML pages, built from executed notebooks without computing anything."""

import csv
import re
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from nbconvert.filters import markdown2html_mistune, strip_ansi

from sdpkit.errors import UsageError
from sdpkit.files import write_whole
from sdpkit.results import read_run

_SIGNATURE = b'<meta name="generator" content="sdpkit">'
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
    papers = [
        _read(folder, run)
        for folder in sorted(path.parent for path in out.glob("*/notebook.ipynb"))
        if (run := read_run(folder))
    ]
    if not papers:
        raise UsageError(f"{out} holds no results. Make some with `sdpkit reproduce --out {out}`.")
    pages = {
        out / paper["folder"] / "index.html": _render("paper.html", **paper) for paper in papers
    }
    write_whole(pages | {out / "index.html": _render("index.html", papers=papers)})
    return out / "index.html"


def check_index(out: Path) -> None:
    """Refuse to replace an `index.html` that the kit did not write."""
    index = out / "index.html"
    if index.exists() and _SIGNATURE not in index.read_bytes():
        raise UsageError(f"{index} is not an sdpkit report. Move it, or choose another folder.")


def _read(folder: Path, run: dict[str, Any]) -> dict[str, Any]:
    try:
        cells = nbformat.read(folder / "notebook.ipynb", as_version=4).cells
    except ValueError as error:
        raise UsageError(f"{folder / 'notebook.ipynb'} is damaged; reproduce it again.") from error
    with (folder / "claims.csv").open(encoding="utf-8", newline="") as file:
        claims = list(csv.DictReader(file))
    sections = {
        cell.id: heading[1]
        for cell in cells
        if cell.cell_type == "markdown" and (heading := re.match(r"## (.+)", cell.source))
    }
    return {
        "folder": folder.name,
        "run": run,
        "cells": cells,
        "claims": claims,
        "sections": sections,
    }


def _render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode()
