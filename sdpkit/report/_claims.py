"""Checks of a claim, the usual ones on methods' scores, and the verdict that they give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from sdpkit.errors import UsageError, did_you_mean
from sdpkit.evaluation import CLIFF_LEVELS, cliffs_delta, wilcoxon_p

FEWEST_FOR_95 = 20  # results; fewer are described by their whole range
RULE = (
    "Each claim is split into checks, which are ours. A check is made once per seed, and passes if "
    "it is true in 95% of them. A claim holds if all its checks pass, holds partly if half of them "
    "do, and otherwise fails. A lead that lies within its spread over the seeds is a tie. Where "
    "the seed, or the way the paper is read, decides the verdict, the verdict says so. Checks are "
    "also made on a control that should not pass. If it passes them too, the claim is inconclusive."
)
PASSES, FAILS, TIE, VARIES, UNTESTED = "passes", "fails", "is a tie", "varies", "cannot be tested"
Rivals = str | Sequence[str]


class Check(NamedTuple):
    """One testable part of a claim.

    Any series here may have a `protocol` level, and the claim is then judged for each protocol.

    `text` says what should be true, without a full stop. `outcomes` is a truth value, one for each
    seed, or a lead as floats; missing values mean that the check could not be made. `detail` has
    the numbers, as a sentence or as a series that is named for them. A check that `qualifies`
    cannot carry the claim alone. `control` has the outcomes of something that should not pass, as a
    series that is named for it. `reading` ties the check to one way of reading the paper.
    """

    text: str
    outcomes: Any
    detail: Any = ""
    qualifies: bool = False
    control: Any = None
    reading: str = ""

    def under(self, protocol: str) -> "Check":
        """Return the check with only the values of one protocol."""

        def own(values: Any) -> Any:
            if not protocols_in(values):
                return values
            rows = values[values.index.get_level_values("protocol") == protocol]
            return rows.droplevel("protocol") if rows.index.nlevels > 1 else rows

        return Check(*map(own, self))


def protocols_in(values: Any) -> list[str]:
    has_level = isinstance(values, pd.Series) and "protocol" in values.index.names
    return list(values.index.unique("protocol")) if has_level else []


def bounds(values: pd.Series) -> tuple[float, float]:
    """Return the spread of results: their range, or their central 95% if there are 20 or more."""
    low, high = values.quantile([0, 1] if values.count() < FEWEST_FOR_95 else [0.025, 0.975])
    return low, high


def mean_over(level: str, values: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """Reduce results over an index `level` to their mean `value`, and their `bounds`."""
    long = values.stack() if isinstance(values, pd.DataFrame) else values
    groups = long.groupby([name for name in long.index.names if name != level], sort=False)
    few = groups.count() < FEWEST_FOR_95
    low, high = groups.quantile(0.025).mask(few, groups.min()), groups.quantile(0.975)
    return pd.DataFrame({"value": groups.mean(), "low": low, "high": high.mask(few, groups.max())})


def over_seeds(values: pd.Series | pd.DataFrame) -> pd.DataFrame:
    """Reduce results with a `seed` level to the first seed's `value` and the spread of all."""
    long = values.stack() if isinstance(values, pd.DataFrame) else values
    first = long.xs(long.index.unique("seed").min(), level="seed")
    return mean_over("seed", long).assign(value=first)


def spread(by_seed: pd.Series, digits: int = 3) -> str:
    """Describe a result over seeds, or whatever its index is named, by its mean and its spread."""
    mean, count = f"{by_seed.mean():z.{digits}f}", by_seed.count()
    if count < 2:
        return mean
    (low, high), runs = bounds(by_seed), f"{count} {_unit(by_seed)}s"
    if low == high and count < FEWEST_FOR_95:
        return f"{mean} in all {runs}"
    among = "over" if count < FEWEST_FOR_95 else "in 95% of"
    return f"{mean} ({low:z.{digits}f} to {high:z.{digits}f} {among} {runs})"


def standing(lead: pd.Series, digits: int = 3) -> str:
    """Put a lead over seeds into words that stay true whatever it is."""
    words = {PASSES: "ahead of", FAILS: "behind"}.get(result := _result(lead.astype(float)))
    if words is None:
        return "level with" if result == TIE else "not comparable with"
    return f"{abs(lead.mean()):.{digits}f} {words}"


def judge(checks: Sequence[Check]) -> tuple[str, str]:
    """Return the verdict and its evidence, by the `RULE`."""
    readings = list(dict.fromkeys(check.reading for check in checks if check.reading)) or [""]
    verdicts, sentences = set(), []
    for reading in readings:
        own = [check for check in checks if check.reading in ("", reading)]
        verdicts.add(verdict := _verdict(own))
        sentences += [f"If {reading}, the verdict is “{verdict}”."] * bool(reading)
        sentences += map(_evidence, own)
    verdicts = verdicts - {"untestable"} or verdicts
    return "depends on the reading" if len(verdicts) > 1 else min(verdicts), " ".join(sentences)


def _verdict(checks: Sequence[Check]) -> str:
    results = [_result(check.outcomes) for check in checks]
    main = [r for r, c in zip(results, checks, strict=True) if not c.qualifies and r != UNTESTED]

    def grade(*passing: str) -> str:
        if all(result in passing for result in results):
            return "holds"
        if 2 * sum(result in passing for result in main) >= len(main):
            return "partly"
        return "tie" if TIE in main and FAILS not in main else "fails"

    if not main:
        return "untestable"
    if (verdict := grade(PASSES)) != grade(PASSES, VARIES):
        return "depends on the seed"
    passed = [c for r, c in zip(results, checks, strict=True) if r == PASSES and not c.qualifies]
    empty = verdict in ("holds", "partly") and all(_result(c.control) == PASSES for c in passed)
    return "inconclusive" if empty else verdict


def _values(outcomes: Any) -> pd.Series:
    values = outcomes if isinstance(outcomes, pd.Series) else pd.Series(np.ravel(outcomes))
    return values.dropna()


def _result(outcomes: Any) -> str:
    if (values := _values(outcomes)).empty:
        return UNTESTED
    if is_float_dtype(values):
        low, high = bounds(values.round(12))
        return PASSES if low > 0 else FAILS if high < 0 else TIE
    share = values.astype(bool).mean()
    return PASSES if share >= 0.95 else FAILS if share <= 0.05 else VARIES


def _evidence(check: Check) -> str:
    subject = f"The {'qualifier' if check.qualifies else 'check'} “{check.text}”"
    values, detail = _values(check.outcomes), check.detail
    if values.empty:
        return f"{subject} cannot be tested here."
    if isinstance(detail, str) and not detail and is_float_dtype(values):
        detail = values.rename("the lead")
    if isinstance(detail, pd.Series):
        size = detail.abs().max()
        digits = 1 if size > 1 or detail.dtype.kind in "iu" else 3 if size > 0.01 else 4
        detail = f"{detail.name or 'the value'} is {spread(detail.astype(float), digits)}"
    sentences = [f"{subject} {_outcome(check.outcomes)}", detail[:1].upper() + detail[1:]]
    if (control := _result(check.control)) != UNTESTED:
        words = "passes too, so it proves nothing" if _result(values) == PASSES else "passes"
        words = words if control == PASSES else _outcome(check.control)
        sentences.append(f"On the control, {getattr(check.control, 'name', 'it')}, it {words}")
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences if sentence)


def _outcome(outcomes: Any) -> str:
    values = _values(outcomes)
    if len(values) == 1 or is_float_dtype(values):
        return _result(values)
    true, runs = values.astype(bool).sum(), f"{len(values)} {_unit(values)}s"
    if true in (0, len(values)):
        return f"{_result(values)} in all {runs}"
    return f"passes in {true} of {runs}"


def _unit(values: pd.Series) -> str:
    return str(values.index.name or "seed")


@dataclass(frozen=True)
class Scores:
    """One measure of several methods, from which checks are made for every protocol and seed.

    The `table` has a column per method, in which higher is better, and the index levels `dataset`
    and `protocol`, `seed` or both. With a level `repeat`, each repeat counts as a data set. Each
    check is also made with the `control`, such as a model of shuffled labels, in the method's
    place.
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
        above = self._gaps(method, rivals).dropna() > 0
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
            text + ", beating all of them on each" * at_once,
            lambda name: self.wins(name, rivals, at_once=at_once).reindex(sets.index) > sets / 2,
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
                is_large = deltas[ahead.columns] >= CLIFF_LEVELS["large"]
                ahead = (ahead & is_large).mask(ahead.isna())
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
