"""Offline HTML pages, built from executed notebooks without computing anything."""

import csv
import json
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from nbconvert.filters import markdown2html_mistune, strip_ansi

from sdpkit._files import locked, write_whole
from sdpkit._output import results
from sdpkit._output.results import PAGE_MARK, SHOWN, read_run, read_runs
from sdpkit._output.text import style_of
from sdpkit.errors import UsageError

Page = dict[str, Any]
_MARKS = {".html": PAGE_MARK, ".svg": b'class="sdpkit"'}
TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "markdown": markdown2html_mistune,
    "strip_ansi": strip_ansi,
    "base64": lambda path: b64encode(path.read_bytes()).decode() if path.is_file() else "",
}
TEMPLATES.globals |= {"results": results, "style_of": style_of}


def build(out: Path) -> Path:
    """Write the pages of the runs under `out`, or of the one in it. Return the page to open."""
    here = [*out.glob("run.json"), *out.glob("*/run.json")]
    if not here and any(out.glob("interactive/*/run.json")):
        out = out / "interactive"
    with locked(out):  # or of two commands, the one that read first could write last
        files = _render_all(out)
        _check_own(*files)
        write_whole(files)
    return out / "index.html"


def check_index(out: Path) -> None:
    """Refuse to replace a file of the index that the kit did not write."""
    if read_run(out):
        raise UsageError(f"{out} holds one notebook's results. Choose another folder.")
    _check_own(out / "index.html", out / "headline.svg")


def read_pages(out: Path) -> list[Page]:
    """Return what the templates need of each run under `out`, or of the one that it holds."""
    runs = {out: run} if (run := read_run(out)) else read_runs(out)
    pages = []
    for folder, run in runs.items():
        with _reading(folder):
            pages.append(_read(folder, run))
    if not pages:
        raise UsageError(
            f"{out} holds no results, as no folder in it has a run.json. A notebook writes that "
            f"into its output_dir as it ends; or make some with `sdpkit reproduce --out {out}`."
        )
    for page in pages:
        page["new_data"] = [
            (other["path"].name, row)
            for other in pages
            for name, rows in other["claims"].items()
            if other["run"]["claims"].get(name, {}).get("about") == page["run"]["notebook"]
            for row in rows.values()
        ]
    return pages


def _check_own(*paths: Path) -> None:
    for path in paths:
        if path.exists() and _MARKS[path.suffix] not in path.read_bytes():
            raise UsageError(f"{path} is not an sdpkit report. Move it, or choose another folder.")


def _render_all(out: Path) -> dict[Path, bytes]:
    pages, files = read_pages(out), {}
    siblings = [] if pages[0]["path"] == out else pages
    for page in pages:
        with _reading(page["path"]):
            files[page["path"] / "index.html"] = _render("paper.html", page=page, pages=siblings)
    if siblings:
        files |= {out / name: _render(name, pages=pages) for name in ("headline.svg", "index.html")}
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


def _read(folder: Path, run: dict[str, Any]) -> Page:
    # Results of the first releases lack these keys.
    run = {"protocols": {}, "claims": {}, "agreement": None, "note": ""} | run
    plain = [
        {"protocol": protocol, "label": protocol, "claim": "", "value": value, "spread": []}
        for protocol, value in run["headline"]["values"].items()
    ]
    headline = {"why": "", "source": "printed", "rows": plain} | run["headline"]
    claims: dict[str, dict[str, Any]] = {}
    with (
        _reading(path := folder / "claims.csv"),
        path.open(encoding="utf-8-sig", newline="") as file,
    ):
        for row in csv.DictReader(file):
            claims.setdefault(row["claim"], {})[row["protocol"]] = row
    main = claims[headline["claim"]] if headline["claim"] else {}
    bare = [{"protocol": p, "label": run["protocols"].get(p, p), "claim": ""} for p in main]
    rows = headline["rows"] or [row | {"value": ""} for row in bare]
    ours = [name for name in claims if run["claims"].get(name, {}).get("ours")]
    others = [claims[name] for name in claims if name not in (*ours, headline["claim"])]
    cells = _cells(folder)
    titled = cells and cells[0]["cell_type"] == "markdown" and cells[0]["source"].startswith("# ")
    prose = {cell["id"]: cell["source"] for cell in cells if cell["cell_type"] == "markdown"}
    return {
        "path": folder,
        "run": run,
        "headline": headline,
        "main": [*main.values()],
        "rows": [
            row | {"judged": claims.get(row["claim"] or headline["claim"], {}).get(row["protocol"])}
            for row in rows
        ],
        "claims": claims,
        "ours": ours,
        "others": [each.get("leak-free") or next(iter(each.values())) for each in others],
        "title": cells.pop(0)["source"] if titled else "",
        "cells": cells,
        "sections": [(at, name) for at in prose for name in re.findall(r"(?m)^## (.+)", prose[at])],
    }


def _cells(folder: Path) -> list[Any]:
    """Return a run's cells, or one that holds its tables and figures if it has no notebook.

    Cells that are tagged `interactive` are left out. A code cell that shows nothing is joined with
    the next, so that they fold as one.
    """
    if not (path := folder / "notebook.ipynb").exists():
        shown = json.loads((folder / SHOWN).read_bytes()) if (folder / SHOWN).exists() else []
        return [{"cell_type": "code", "id": "results", "source": "", "outputs": shown}]
    with _reading(path):
        cells = nbformat.read(path, as_version=4).cells
    merged: list[Any] = []
    for at, cell in enumerate(cells):
        cell.setdefault("id", f"cell-{at}")
        if "interactive" in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "code" and merged and merged[-1].get("outputs") == []:
            cell.source = f"{merged.pop().source}\n\n{cell.source}"
        merged.append(cell)
    return merged


def _render(template: str, **values: Any) -> bytes:
    return TEMPLATES.get_template(template).render(values).encode()
