"""What `sdpkit rank` prints: the top of the list, and how far to trust it."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from sdpkit._output.text import map_text, number
from sdpkit.mining._git import printable

FEW = 10  # modules of a class, below which an estimate is called rough


def summary(ranking: pd.DataFrame, top: int, unit: str | None) -> Iterator[str]:
    """Describe a result of `rank`, whose budget was in `unit`, showing its first `top` rows."""
    yield from [*map(printable, ranking.attrs["notes"]), ""]
    rows = map_text(ranking.head(top), printable).set_index("rank").rename_axis(None)
    rows = rows.rename(columns={"cumulative_size": "total size"}).drop(columns="size")
    reasons = ["reasons", *rows.pop("reasons")]
    formats = {"score": "{:#.3g}".format, "total size": "{:,.10g}".format}
    table = rows.dropna(axis=1).set_index("module", append=True).rename_axis([None, None])
    yield from map("{}  {}".format, table.to_string(formatters=formats).split("\n"), reasons)
    flagged, total = ranking[ranking["flagged"]], ranking["size"].sum()
    extent = f", with {flagged['size'].sum() / total:.0%} of the lines" if total else ""
    why = "within the budget" if unit else "riskier than average"
    yield f"Flagged as {why}: {len(flagged):,} of {len(ranking):,} modules{extent}.\n"
    yield from _trust(ranking.attrs["trust"], unit)


def _trust(trust: dict[str, Any], unit: str | None) -> Iterator[str]:
    if (table := pd.DataFrame(trust["measures"]).T).empty:
        yield f"How far to trust it is unknown: {trust['basis']}."
        return
    yield f"How far to trust it, from {printable(trust['basis'])}:"
    yield table.map(number, digits=2).to_string()
    scores = table.filter(regex=f"{unit or 'auc'}$".replace("lines", "loc")).iloc[:, 0]
    lead = scores["sdpkit"] - scores[best := scores.drop("sdpkit").idxmax()]
    verdict = "about as good as" if abs(lead) < 0.01 else "ahead of" if lead > 0 else "behind"
    advice = "" if lead >= 0.01 else " That simple order would serve you as well."
    yield f"On {scores.name}, this order was {verdict} {best}.{advice}"
    if trust["optimistic"]:
        yield "This is optimistic: a later release is harder to predict. Give two earlier ones."
    if min(counts := (trust["defective"], trust["clean"])) < FEW:
        yield "It is rough: it rests on {:,} defective and {:,} clean modules.".format(*counts)
