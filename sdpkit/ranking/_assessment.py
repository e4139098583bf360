"""A ranking and how far to trust it: trials where the defects are known, and what is printed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdpkit._output.text import map_text, number
from sdpkit.evaluation import measure
from sdpkit.evaluation.effort import can_cost, effort_measures, line_costs, per_line
from sdpkit.mining._git import printable

# The labels, the risk, the sizes (all NaN if there are none), and other simple orders' scores.
Trial = tuple[Any, Any, Any, dict[str, Any]]


class Assessment(NamedTuple):
    modules: pd.DataFrame  # from `listed`
    notes: list[str]
    trials: list[Trial]
    basis: str  # what the trials were, or why there are none
    optimistic: bool = False

    def trust(self, by_lines: bool, share: float) -> dict[str, Any]:
        """Return the trials' mean `measures` by order of testing, and what they rest on."""
        results = [pd.DataFrame(_measures(trial, by_lines, share)) for trial in self.trials]
        means = pd.concat(results or [pd.DataFrame()]).groupby(level=0, sort=False).mean()
        return {
            "basis": self.basis,
            "optimistic": self.optimistic,
            "defective": sum(int(np.sum(trial[0] == 1)) for trial in self.trials),
            "clean": sum(int(np.sum(trial[0] == 0)) for trial in self.trials),
            "measures": means.to_dict(),
        }


def listed(names: Any, risk: np.ndarray, rate: Any, size: Any, reasons: Any) -> pd.DataFrame:
    columns = {"score": risk, "flagged": risk > rate, "size": size * 1.0, "reasons": reasons}
    return pd.DataFrame({"module": names, **columns})


def _measures(trial: Trial, by_lines: bool, share: float) -> dict[str, dict[str, float]]:
    actual, risk, size, rivals = trial
    if can_cost(size):
        lines = line_costs(size)
        ours = per_line(risk, lines) if by_lines else risk
        orders = {"sdpkit": ours, "largest first": lines, "smallest first": -lines}
    else:
        lines, orders = None, {"sdpkit": risk, "random order": np.zeros(len(risk))}
    return {
        name: {"auc": measure(actual, score, actual)["auc"]}
        | effort_measures(actual, score, lines, share)
        for name, score in (orders | rivals).items()
    }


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
