"""The usual checks of a claim that one method is better than others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from sdpkit.errors import UsageError, did_you_mean
from sdpkit.evaluation import CLIFF_LEVELS, cliffs_delta, wilcoxon_p
from sdpkit.report._claims import Check
from sdpkit.report._printed import mean_over

Rivals = str | Sequence[str]


@dataclass(frozen=True)
class Scores:
    """One measure of several methods, from which checks are made for every protocol and seed.

    Attributes
    ----------
    table : a column per method, in which higher is better
        The index has the level `dataset`, and `protocol`, `seed` or both.
        With a level `repeat`, each repeat counts as a data set.
    measure : the measure's name in sentences
    control : a method that should pass no check, such as a model of shuffled labels
        Each check is also made with it in place of the method that the claim is about.
    """

    table: pd.DataFrame
    measure: str = "AUC"
    control: str = ""

    @classmethod
    def of(cls, scores: pd.DataFrame, measure: str = "auc", *, control: str = "") -> Self:
        """Average a column of `evaluate`'s scores over the folds. Each repeat counts as a seed."""
        keys = ["protocol", "dataset", "repeat", "method"]
        table = scores.groupby(keys, sort=False)[measure].mean().unstack()
        table = table[scores["method"].unique()].rename_axis(index={"repeat": "seed"})
        return cls(table.loc[scores["protocol"].unique()], measure.upper(), control)

    def on(self, datasets: Sequence[str]) -> Self:
        """Return the scores on some of the data sets."""
        return replace(self, table=self.table[self.table.index.isin(datasets, level="dataset")])

    def cells(self) -> pd.DataFrame:
        """Return each score's mean and spread over the seeds, as `Report.compare` takes them."""
        return mean_over("seed", self.table).assign(measure=self.measure.lower())

    def means(self) -> pd.DataFrame:
        """Return each method's mean over the data sets, by protocol and seed."""
        return self._runs(self.table).mean()

    def lead(self, method: str, rivals: Rivals) -> pd.Series:
        """Return the method's mean less the best of the rivals' means, by protocol and seed."""
        return self._runs(self._gaps(method, rivals)).mean().min(axis=1).astype(float)

    def wins(self, method: str, rivals: Rivals, *, at_once: bool = False) -> pd.Series:
        """Count the sets on which the method is above its hardest rival, or all of them at once."""
        above = self._gaps(method, rivals) > 0
        return self._runs(above.all(axis=1).to_frame() if at_once else above).sum().min(axis=1)

    def leads(self, method: str, rivals: Rivals, **options: Any) -> Check:
        """Check that the method's mean is above every rival's."""
        mean = "mean " * ("dataset" in self.table.index.names)
        text = f"{method} has a higher {mean}{self.measure} than {_listed(rivals)}"
        return self._check(text, lambda name: self.lead(name, rivals), method, **options)

    def usually_leads(
        self, method: str, rivals: Rivals, *, at_once: bool = False, **options: Any
    ) -> Check:
        """Check that the method is above each rival on more than half of the data sets."""
        sets = self._runs(self._gaps(method, rivals).dropna()).size()
        text = f"{method} has a higher {self.measure} than {_listed(rivals)} on most data sets"
        wins = self.wins(method, rivals, at_once=at_once)
        return self._check(
            text + ", against all at once" * at_once,
            lambda name: self.wins(name, rivals, at_once=at_once)[sets.index] > sets / 2,
            method,
            detail=wins.rename(f"the number of such sets, out of {sets.max()},"),
            **options,
        )

    def p_values(self, method: str, rivals: Rivals, alternative: str = "two-sided") -> pd.DataFrame:
        """Test the method against each rival by Wilcoxon's signed ranks, by protocol and seed."""
        runs = self._runs(self._gaps(method, rivals))
        return runs.agg(lambda gaps: wilcoxon_p(gaps.to_numpy(), alternative)[0])

    def significant(self, method: str, rivals: Rivals) -> pd.DataFrame:
        """Say whether it is ahead of each at a two-sided 0.05. Too few sets give missing values."""
        p = self.p_values(method, rivals, "greater")
        return (p < 0.025).astype("boolean").mask(p.isna())

    def significantly_leads(
        self, method: str, rivals: Rivals, *, large: bool = False, **options: Any
    ) -> Check:
        """Check that it is significantly ahead of every rival, perhaps with a `large` effect."""

        def test(name: str) -> pd.Series:
            ahead = self.significant(name, rivals)
            if large:
                deltas = self._runs(self.table).apply(lambda run: cliffs_delta(name, run)["delta"])
                ahead = (ahead & (deltas[ahead.columns] >= CLIFF_LEVELS["large"])).mask(
                    ahead.isna()
                )
            return ahead.all(axis=1, skipna=False)

        text = f"{method} is significantly ahead of {_listed(rivals)} in {self.measure}"
        return self._check(text + ", with a large effect" * large, test, method, **options)

    def no_significant_lead(self, method: str, rivals: Rivals, **options: Any) -> Check:
        """Check that it is significantly ahead of none. Here the control stands in for them."""
        return self._check(
            f"{method} has no significant lead in {self.measure} over {_listed(rivals, 'any')}",
            lambda others: ~self.significant(method, others).any(axis=1, skipna=False),
            rivals,
            **options,
        )

    def _check(self, text: str, test: Callable[[Any], Any], subject: Any, **options: Any) -> Check:
        control = test(self.control).rename(self.control) if self.control else None
        return Check(text, test(subject), control=control, **options)

    def _gaps(self, method: str, rivals: Rivals) -> pd.DataFrame:
        rivals = [rivals] if isinstance(rivals, str) else list(rivals)
        for name in (name for name in [method, *rivals] if name not in self.table):
            raise UsageError(f"No method is named {name!r}.{did_you_mean(name, self.table)}")
        return self.table[rivals].rsub(self.table[method], axis=0).round(12)

    def _runs(self, table: pd.DataFrame) -> Any:
        levels = [name for name in table.index.names if name not in ("dataset", "repeat")]
        return table.groupby(levels, sort=False)


def _listed(names: Rivals, which: str = "each") -> str:
    *others, last = [names] if isinstance(names, str) else names
    if len(others) > 4:
        return f"{which} of its {len(names)} rivals"
    return f"{', '.join(others)} {'and' if which == 'each' else 'or'} {last}" if others else last
