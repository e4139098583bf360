"""Verdicts on a paper's claims, computed from checks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

FEWEST_FOR_95 = 20  # results; fewer are described by their whole range


class Check(NamedTuple):
    """One testable part of a claim.

    `outcomes` is a truth value, or one per seed; the check passes if more than half are true.
    Missing values mean that it could not be tested. `detail` gives the numbers behind it. A check
    that `qualifies` tests a side of the claim, such as "but by little", and cannot carry it alone.
    """

    text: str
    outcomes: ArrayLike
    detail: str = ""
    qualifies: bool = False


def spread(by_seed: pd.Series, digits: int) -> str:
    """Describe a result over seeds, or whatever its index is named, by its mean and its range.

    >>> spread(pd.Series(range(201)), 0)
    '100, with 95% of seeds from 5 to 195'
    >>> spread(pd.Series([1, 2, 6]).rename_axis("draw"), 0)
    '3, from 1 to 6 by draw'
    """
    mean, few = f"{by_seed.mean():z.{digits}f}", by_seed.count() < FEWEST_FOR_95
    if by_seed.count() < 2:
        return mean
    low, high = by_seed.quantile([0, 1] if few else [0.025, 0.975])
    span, unit = f"from {low:z.{digits}f} to {high:z.{digits}f}", _unit(by_seed)
    if few:
        return f"{mean}, {span} by {unit}" if low < high else f"{mean} in every {unit}"
    return f"{mean}, with 95% of {unit}s {span}"


def judge(checks: Sequence[Check]) -> tuple[str, str]:
    """Return the verdict and its evidence.

    A claim `holds` if every check passes, `fails` if none of those that could be tested does, and
    is `untestable` if none could be. Otherwise it holds `partly`. A check that only `qualifies`
    the claim does not save it from failing or from being untestable.

    >>> judge([Check("B leads", [True, True, False]), Check("The lead is large", False, "0.01")])
    ('partly', 'B leads: true in 2 of 3 seeds. The lead is large: false (0.01).')
    """
    passes, main, sentences = [], [], []
    for check in checks:
        text = f"{check.text} (a qualifier)" if check.qualifies else check.text
        outcomes = pd.Series(np.ravel(check.outcomes)).dropna().astype(bool)
        if outcomes.empty:
            sentences.append(f"{text}: cannot be tested on this data.")
            continue
        passes.append(outcomes.mean() > 0.5)
        if not check.qualifies:
            main.append(passes[-1])
        result = f"true in {outcomes.sum()} of {len(outcomes)} {_unit(check.outcomes)}s"
        result = result if len(outcomes) > 1 else str(passes[-1]).lower()
        sentences.append(f"{text}: {result}{f' ({check.detail})' if check.detail else ''}.")
    if not any(main):
        verdict = "fails" if main else "untestable"
    else:
        verdict = "holds" if sum(passes) == len(checks) else "partly"
    return verdict, " ".join(sentences)


def _unit(values: object) -> str:
    return str((isinstance(values, pd.Series) and values.index.name) or "seed")
