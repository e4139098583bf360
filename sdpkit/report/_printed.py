"""A paper's printed numbers, and how regenerated ones compare with them.

Nothing else reads a `published/` folder, and this module only compares, so a printed number cannot
reach a computation.
"""

import csv
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._files import NOTEBOOK_FOLDER, kit_folder
from sdpkit._output.text import number
from sdpkit.errors import UsageError, did_you_mean

KEYS = ["table", "dataset", "method", "measure"]
UNDEFINED = "?"  # in place of a printed number, where the paper says that it is undefined
MATCH, NOISE, MISS = "match", "noise", "miss"
_ABOUT = {
    **dict.fromkeys(["title", "citation", "note"], str),
    **dict.fromkeys(["datasets", "settings", "sources"], dict),
    "truncated": list,
}


class Paper:
    """What a paper printed, from `published/` beside the running notebook or beside the kit's."""

    def __init__(self, name: str) -> None:
        folders = Path(os.environ.get(NOTEBOOK_FOLDER, "")), kit_folder()
        own, kits = (folder / "published" / f"{name}.csv" for folder in folders)
        self._path = own if own.exists() or own.with_suffix(".toml").exists() else kits
        about, self._cells = _read_about(self._path.with_suffix(".toml")), _read_cells(self._path)
        self._is_kits = kits.exists() and self._cells.equals(_read_cells(kits))
        self.title, self.citation = about.get("title", name), about.get("citation", "")
        self._datasets = {k: np.ravel(v).tolist() for k, v in about.get("datasets", {}).items()}
        self._settings, self._truncated = about.get("settings", {}), about.get("truncated", [])
        self._sources, self.note = about.get("sources", {}), about.get("note", "")
        unquoted = any(isinstance(each, dict) for each in about.get("datasets", {}).values())
        if unquoted or (len(self._cells) and not self._datasets):
            raise UsageError(
                f"{self._path.with_suffix('.toml')} must list the paper's data under [datasets], "
                'as in "ant-1.7" = ["jureczko/ant-1.7"], with the quotes, to compare any number.'
            )
        self._comparable = self._cells[:0]

    def limit_to(self, sources: Mapping[str, list[str]], parameters: Mapping[str, Any]) -> str:
        """Keep for comparison only the numbers of this very experiment. Say what differs."""
        if not self._is_kits and (unknown := self._settings.keys() - parameters.keys()):
            raise UsageError(f"[settings] has {min(unknown)}, which is no parameter of this run.")
        same = [name for name in sources if sources[name] == self._datasets.get(name)]
        changed = [
            f"{name} is {parameters[name]!r} (paper: {value!r})"
            for name, value in self._settings.items()
            if parameters.get(name, value) != value
        ]
        self._comparable = self._cells[:0]
        if not self._datasets:
            return ""
        if changed:
            what = "settings" if len(same) == len(sources) else "data or settings"
            return f"Not the paper's {what}: {', '.join(changed)}. No number is compared with it."
        if len(same) == len(sources) == len(self._datasets):
            self._comparable = self._cells
            return ""
        if not same:
            return "Not the paper's data. No number is compared with it."
        self._comparable = self._cells[self._cells["dataset"].isin(same)]
        others = " and other data too" * (len(sources) > len(same))
        return (
            f"Not the paper's data alone or in full: this run has {len(same)} of its "
            f"{len(self._datasets)} sets{others}. Only the paper's own sets are compared with it."
        )

    def places(self, sources: Mapping[str, list[str]]) -> dict[str, int]:
        """Number sets from 0. The paper's own keep their places, and any others follow them all."""
        others = [name for name in sources if sources[name] != self._datasets.get(name)]
        theirs = list(self._datasets) if len(others) < len(sources) else []
        places = {name: at for at, name in enumerate([*theirs, *others])}
        return {name: places[name] for name in sources}

    def compare(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Add each cell's `printed` text and its `source`, its `status`, and its value as `shown`.

        A cell is a match if it has the printed digits, noise if it does not but the printed
        number lies between its `low` and `high`, and otherwise a miss. Only a run as published
        is meant to match, so others have no status.
        """
        cells = cells.merge(self._comparable, how="left", on=KEYS).fillna({"printed": ""})
        printed, unit = numbers(cells), 10.0 ** -cells["printed"].map(decimals).astype(int)
        cut = cells["measure"].isin(self._truncated) & printed.notna()
        units = (cells["value"].round(4) / unit).round(6)  # what was cut had four decimals
        shown = cells["value"].mask(cut, np.trunc(units) * unit)
        half = unit / 2 + 1e-9
        conditions = [
            (cells["printed"] == "") | (cells["protocol"] != "as published"),
            ((shown - printed).abs() <= half) | (shown.isna() & printed.isna()),
            printed.between(cells["low"] - half, cells["high"] + half),
        ]
        status = np.select(conditions, ["", MATCH, NOISE], MISS)
        source = [self._sources.get(table, "printed") for table in cells["table"]]
        return cells.assign(shown=shown, status=status, source=source)

    def check_all_used(self, cells: pd.DataFrame) -> str:
        """Refuse a printed row that matches no cell. For the kit's papers, return a notice."""
        found = pd.MultiIndex.from_frame(self._comparable[KEYS]).isin([*cells[KEYS].to_numpy()])
        if found.all():
            return ""
        if self._is_kits:
            return f"Not the paper's whole experiment: {sum(~found)} printed cells are not rerun."
        line, row = next(self._comparable[~found].iterrows())
        hints = (
            f" No cell has the {key} {row[key]!r}.{did_you_mean(row[key], set(cells[key]))}"
            for key in KEYS
            if row[key] not in set(cells[key])
        )
        raise UsageError(
            f"Line {line} of {self._path} ({', '.join(row)}) matches no cell of this run."
            + next(hints, "")
        )


def _read_about(path: Path) -> dict[str, Any]:
    try:
        about = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise UsageError(f"Cannot read {path}: {error}") from None
    for key, value in about.items():
        if not isinstance(value, _ABOUT.get(key, ())):
            hint = did_you_mean(key, _ABOUT.keys() - {key})
            raise UsageError(f"{path} cannot have {key} = {value!r}.{hint}")
    return about


def _read_cells(path: Path) -> pd.DataFrame:
    """Return the rows that have a printed number, by line. A spreadsheet may have saved them."""
    columns, rows = [*KEYS, "printed"], dict[int, list[str]]()
    try:
        lines = path.read_text("utf-8-sig").splitlines() if path.exists() else [",".join(columns)]
    except UnicodeError:
        raise UsageError(f"Cannot read {path}: save it as CSV in UTF-8.") from None
    separator = max(",;\t", key="".join(lines[:1]).count)
    reader = csv.reader(lines or [""], delimiter=separator)
    header, *body = [[*map(str.strip, row)] for row in reader]
    if not set(columns) <= set(header):
        raise UsageError(f"The first line of {path} must name the columns {', '.join(columns)}.")
    seen: dict[tuple[str, ...], int] = {}
    for line, fields in enumerate(body, 2):
        *key, printed = (dict(zip(header, fields, strict=False)).get(c, "") for c in columns)
        printed = printed.replace("−", "-").replace(",", "," if separator == "," else ".")
        where = f"Line {line} of {path} ({', '.join(fields)})"
        if any(fields[len(header) :]) or not re.fullmatch(r"|\?|[-+]?(\d+\.?\d*|\.\d+)", printed):
            raise UsageError(f"{where} must end in a number such as 0.75, in ? or in nothing.")
        if printed and (first := seen.setdefault(tuple(key), line)) != line:
            raise UsageError(f"{where} repeats the cell of line {first}.")
        rows |= {line: [*key, printed]} if printed else {}
    return pd.DataFrame([*rows.values()], [*rows], columns, dtype=str)


def numbers(cells: pd.DataFrame) -> pd.Series:
    """Return the printed numbers of compared cells, with NaN where there is none."""
    return pd.to_numeric(cells["printed"].replace(UNDEFINED, ""))


def decimals(printed: str) -> int:
    return len(printed.partition(".")[2])


def agreement(cells: pd.DataFrame) -> str:
    """Return a sentence on how compared cells agree with the paper; nothing if there are none."""
    cells = cells[cells["status"] != ""]
    if cells.empty:
        return ""
    count = cells["status"].value_counts().reindex([MATCH, NOISE, MISS], fill_value=0)
    sources = cells["source"].unique()
    what = "printed values" if "printed" in sources else f"values ({sources[0]})"
    sentence = f"We match {count[MATCH]} of {len(cells)} {what} to the last digit"
    sentence += f", and {count[NOISE]} within the spread of our runs (°)" * bool(count[NOISE])
    sentence += f"; we miss {count[MISS]} (†)." if count[MISS] else "."
    sizes = numbers(cells).abs().groupby(cells["measure"]).max()  # shares and per cents do not mix
    one_scale = cells["printed"].map(decimals).nunique() == 1 and (sizes > 1).nunique() == 1
    if one_scale and count[MATCH] < len(cells):
        error = (cells["value"] - numbers(cells)).abs().mean()
        sentence += f" The mean absolute error is {error:.2g}."
    return sentence


def counts(sets: Mapping[str, Any]) -> pd.DataFrame:
    """Count the modules and metrics of each heading's data sets. Attributes include the label."""
    rows = {
        (name, heading): (len(y), y.sum(), (y == 0).sum(), 100 * y.mean(), width, width + 1)
        for heading, own in sets.items()
        for name, each in (own if isinstance(own, Mapping) else {d.name: d for d in own}).items()
        for y, width in [(each.y, each.X.shape[1])]
    }
    measures = ["modules", "defective", "non_defective", "defective_pct", "metrics", "attributes"]
    index = pd.MultiIndex.from_tuples(rows, names=["dataset", "method"])
    return pd.DataFrame([*rows.values()], index, pd.Index(measures, name="measure"))


def headline(cells: pd.DataFrame | None, as_published: str) -> dict[str, Any]:
    """Return compared cells as `run.json` has them. A `label` or `claim` column is carried over."""
    if cells is None:
        return {"printed": "", "values": {}, "rows": []}
    if not (isinstance(cells, pd.DataFrame) and "status" in cells and len(cells)):
        raise UsageError("headline takes one or more rows of what check or compare returns.")
    cells = cells.assign(label=cells.get("label", cells["protocol"]), claim=cells.get("claim", ""))
    if cells["label"].duplicated().any():
        raise UsageError("headline takes the cells of one number: a row for each protocol.")
    first = cells.iloc[0]
    digits = decimals(first["printed"]) or (1 if cells["value"].abs().max() > 1 else 3)
    rows = [
        {"protocol": "as published" if cell.protocol == as_published else cell.protocol}
        | {"label": cell.label, "claim": cell.claim, "value": number(cell.value, digits)}
        | {"spread": [number(end, digits) for end in (cell.low, cell.high) if cell.low < cell.high]}
        for cell in cells.itertuples()
    ]
    values = {row["protocol"]: row["value"] for row in reversed(rows)}
    return {"printed": first["printed"], "source": first["source"], "values": values, "rows": rows}


def tally(cells: pd.DataFrame) -> dict[str, int]:
    """Count by status the results that were compared, less any that we derived from the paper's."""
    results = cells[(cells["status"] != "") & ~cells["source"].str.startswith("our ")]
    return results["status"].value_counts().to_dict()
