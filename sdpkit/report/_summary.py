"""The few numbers of a run that stand for it: its data's counts, its headline and its agreement."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sdpkit._output.text import number
from sdpkit.errors import UsageError
from sdpkit.report._printed import decimals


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
