"""Verdicts on a paper's claims, computed from checks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

FEWEST_FOR_95 = 20  # results; fewer are described by their whole range
PASSES, FAILS, TIE, VARIES, UNTESTED = "passes", "fails", "is a tie", "varies", "cannot be tested"


class Check(NamedTuple):
    """One testable part of a claim.

    Any series here may have a `protocol` level, and the claim is then judged for each protocol.

    Attributes
    ----------
    text : what should be true, as a sentence without its full stop
    outcomes : a truth value, or one for each seed; or else a lead, as floats
        Truth values pass if 95% are true, fail if 95% are false, and otherwise turn on the seed.
        A lead passes if its whole spread is above 0, fails if it is below, and is otherwise a tie.
        Missing values mean that the check could not be made.
    detail : the numbers behind it, as a sentence or as a series that is named for what it holds
    qualifies : it tests a side of the claim, such as "but by little", and cannot carry it alone
    control : the outcomes for something that should not pass, as a series that is named for it
    reading : where the paper can be read in several ways, the one that this check follows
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


def spread(by_seed: pd.Series, digits: int = 3) -> str:
    """Describe a result over seeds, or whatever its index is named, by its mean and its spread.

    >>> spread(pd.Series(range(201)), 0)
    '100 (5 to 195 in 95% of 201 seeds)'
    >>> spread(pd.Series([1, 2, 6]).rename_axis("draw"), 0)
    '3 (1 to 6 over 3 draws)'
    """
    mean, count = f"{by_seed.mean():z.{digits}f}", by_seed.count()
    if count < 2:
        return mean
    (low, high), runs = bounds(by_seed), f"{count} {_unit(by_seed)}s"
    if low == high and count < FEWEST_FOR_95:
        return f"{mean} in all {runs}"
    among = "over" if count < FEWEST_FOR_95 else "in 95% of"
    return f"{mean} ({low:z.{digits}f} to {high:z.{digits}f} {among} {runs})"


def standing(lead: pd.Series, digits: int = 3) -> str:
    """Put a lead over seeds into words that stay true whatever it is.

    >>> standing(pd.Series([0.2, 0.4]), 1), standing(pd.Series([-0.1, 0.4]))
    ('0.3 ahead of', 'level with')
    """
    words = {PASSES: "ahead of", FAILS: "behind"}.get(result := _result(lead.astype(float)))
    if words is None:
        return "level with" if result == TIE else "not comparable with"
    return f"{abs(lead.mean()):.{digits}f} {words}"


def judge(checks: Sequence[Check]) -> tuple[str, str]:
    """Return the verdict and its evidence. `sdpkit._output.verdicts` defines the verdicts.

    >>> judge([Check("B leads", pd.Series([0.02, -0.01]))])
    ('tie', 'The check “B leads” is a tie. The lead is 0.005 (-0.010 to 0.020 over 2 seeds).')
    """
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
        return f"{subject} cannot be tested on this data."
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
