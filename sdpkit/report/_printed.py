"""A paper's printed numbers, and how regenerated ones compare with them.

Nothing else reads `published/`, and this module only compares, so a printed number cannot reach a
computation.
"""

import tomllib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._files import PACKAGE

KEYS = ["table", "dataset", "method", "measure"]
UNDEFINED = "?"  # in place of a printed number, where the paper says that it is undefined
MATCH, NOISE, MISS = "match", "noise", "miss"


class Paper:
    """What a paper printed, and for which data and settings. An unknown name has no numbers."""

    def __init__(self, name: str) -> None:
        path = PACKAGE / "published" / f"{name}.toml"
        about = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
        self.title, self.citation = about.get("title", name), about.get("citation", "")
        self._datasets, self._settings = about.get("datasets", {}), about.get("settings", {})
        self._truncated = about.get("truncated", [])
        self._cells = (
            pd.read_csv(path.with_suffix(".csv"), dtype=str, keep_default_na=False)
            if about
            else pd.DataFrame(columns=[*KEYS, "printed"], dtype=str)
        )
        self._comparable = self._cells[:0]

    def limit_to(self, sources: Mapping[str, list[str]], parameters: Mapping[str, Any]) -> str:
        """Keep for comparison only the numbers of this very experiment. Say what differs."""
        same = [name for name in sources if sources[name] == self._datasets.get(name)]
        changed = [
            f"{name} is {parameters[name]} (paper: {value})"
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
        return (
            f"Not the paper's data alone or in full: this run has {len(sources)} sets, and "
            f"{len(same)} of the paper's {len(self._datasets)}. Only those are compared with it."
        )

    def places(self, sources: Mapping[str, list[str]]) -> dict[str, int]:
        """Number sets from 0. The paper's own keep their places, and any others follow them all."""
        others = [name for name in sources if sources[name] != self._datasets.get(name)]
        theirs = list(self._datasets) if len(others) < len(sources) else []
        return {
            name: len(theirs) + others.index(name) if name in others else theirs.index(name)
            for name in sources
        }

    def compare(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Add each cell's `printed` text, its `status`, and its value `shown` the paper's way.

        A cell is a match if it has the printed digits, noise if it does not but the printed
        number lies between its `low` and `high`, and otherwise a miss. Only a run as published
        is meant to match, so others have no status.
        """
        cells = cells.merge(self._comparable, how="left", on=KEYS).fillna({"printed": ""})
        printed, unit = numbers(cells), 10.0 ** -cells["printed"].map(decimals)
        cut = cells["measure"].isin(self._truncated) & printed.notna()
        units = (cells["value"].round(4) / unit).round(6)  # what was cut had four decimals
        shown = cells["value"].mask(cut, np.trunc(units) * unit)
        half = unit / 2 + 1e-9
        conditions = [
            (cells["printed"] == "") | (cells["protocol"] != "as published"),
            ((shown - printed).abs() <= half) | (shown.isna() & printed.isna()),
            printed.between(cells["low"] - half, cells["high"] + half),
        ]
        return cells.assign(shown=shown, status=np.select(conditions, ["", MATCH, NOISE], MISS))


def numbers(cells: pd.DataFrame) -> pd.Series:
    """Return the printed numbers of compared cells, with NaN where there is none."""
    return pd.to_numeric(cells["printed"].replace(UNDEFINED, ""))


def decimals(printed: str) -> int:
    return len(printed.partition(".")[2])


def mean_over(level: str, values: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """Reduce results over an index `level` to their mean `value` and their central 95%."""
    long = values.stack() if isinstance(values, pd.DataFrame) else values
    groups = long.groupby([name for name in long.index.names if name != level], sort=False)
    return pd.DataFrame(
        {"value": groups.mean(), "low": groups.quantile(0.025), "high": groups.quantile(0.975)}
    )


def over_seeds(values: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """Reduce results with a `seed` level to the first seed's `value` and the central 95% of all."""
    long = values.stack() if isinstance(values, pd.DataFrame) else values
    first = long.xs(long.index.unique("seed").min(), level="seed")
    return mean_over("seed", long).assign(value=first)


def agreement(cells: pd.DataFrame, subject: str = "") -> str:
    """Return a sentence on how compared cells agree with the paper; nothing if there are none."""
    cells = cells[cells["status"] != ""]
    if cells.empty:
        return ""
    count = cells["status"].value_counts().reindex([MATCH, NOISE, MISS], fill_value=0)
    sentence = f"{count[MATCH]} of {len(cells)} printed values are matched to their last digit."
    if count[NOISE]:
        sentence += f" Not matched, but inside the central 95% of our runs (°): {count[NOISE]}."
    if count[MISS]:
        sentence += f" Missed (†): {count[MISS]}."
    sizes = numbers(cells).abs().groupby(cells["measure"]).max()  # shares and per cents do not mix
    one_scale = cells["printed"].map(decimals).nunique() == 1 and (sizes > 1).nunique() == 1
    if one_scale and count[MATCH] < len(cells):
        error = (cells["value"] - numbers(cells)).abs().mean()
        sentence += f" The mean absolute error is {error:.2g}."
    return f"{subject}: {sentence}" if subject else sentence
