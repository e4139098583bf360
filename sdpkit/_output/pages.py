"""Offline HTML pages, built from executed notebooks without computing anything."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from nbconvert.filters import markdown2html_mistune, strip_ansi

from sdpkit._files import locked, write_whole
from sdpkit._output.results import PAGE_MARK, read_runs
from sdpkit._output.style import SOURCES
from sdpkit.errors import UsageError

_MARKS = {".html": PAGE_MARK, ".svg": b'class="sdpkit"'}
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"markdown": markdown2html_mistune, "strip_ansi": strip_ansi}


def build(out: Path) -> Path:
    """Write the page of each executed notebook under `out`, and the index. Return the index."""
    with locked(out):  # or of two commands, the one that read first could write last
        files = _pages(out)
        _check_own(*files)
        write_whole(files)
    return out / "index.html"


def check_index(out: Path) -> None:
    """Refuse to replace a file of the index that the kit did not write."""
    _check_own(out / "index.html", out / "headline.svg")


def _check_own(*paths: Path) -> None:
    for path in paths:
        if path.exists() and _MARKS[path.suffix] not in path.read_bytes():
            raise UsageError(f"{path} is not an sdpkit report. Move it, or choose another folder.")


def _pages(out: Path) -> dict[Path, bytes]:
    pages, files = [], {}
    for folder, run in read_runs(out).items():
        if (folder / "notebook.ipynb").exists():
            with _reading(folder):
                pages.append(_read(folder, run))
                files[folder / "index.html"] = _render("paper.html", **pages[-1])
    if not pages:
        raise UsageError(f"{out} holds no results. Make some with `sdpkit reproduce --out {out}`.")
    papers = [page for page in pages if page["run"]["citation"]]
    others = [page for page in pages if not page["run"]["citation"]]
    notices: dict[str, list[str]] = {}
    for run in (page["run"] for page in pages if page["run"]["notice"]):
        notices.setdefault(run["notice"], []).append(run["title"])
    files[out / "headline.svg"] = _render("headline.svg", papers=papers, sources=SOURCES)
    files[out / "index.html"] = _render("index.html", papers=papers, others=others, notices=notices)
    return files


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Name what cannot be read. An edited file can make the readers raise nearly anything."""
    try:
        yield
    except (UsageError, OSError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:100]
        raise UsageError(f"{path} is damaged ({cause}); reproduce it again.") from error


def _read(folder: Path, run: dict[str, Any]) -> dict[str, Any]:
    with _reading(path := folder / "notebook.ipynb"):
        title, *cells = nbformat.read(path, as_version=4).cells
    claims: dict[str, dict[str, Any]] = {}
    with (
        _reading(path := folder / "claims.csv"),
        path.open(encoding="utf-8-sig", newline="") as file,
    ):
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
        "judged": claims[run["headline"]["claim"]] if run["citation"] else {},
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
