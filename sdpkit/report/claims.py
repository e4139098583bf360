"""Verdicts on a paper's claims, computed from checks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


class Check(NamedTuple):
    """One testable part of a claim.

    `outcomes` is a truth value, or one per seed; the check passes if more than half are true.
    Missing values mean that it could not be tested. `detail` gives the numbers behind it.
    """

    text: str
    outcomes: ArrayLike
    detail: str = ""


def spread(by_seed: pd.Series, digits: int) -> str:
    """Describe a result over seeds by its mean and its central 95%.

    >>> spread(pd.Series(range(201)), 0)
    '100, with 95% of seeds from 5 to 195'
    """
    low, high = by_seed.quantile([0.025, 0.975])
    span = f", with 95% of seeds from {low:z.{digits}f} to {high:z.{digits}f}"
    return f"{by_seed.mean():z.{digits}f}{span if len(by_seed) > 1 else ''}"


def judge(checks: Sequence[Check]) -> tuple[str, str]:
    """Return the verdict and its evidence.

    A claim `holds` if every check passes, `fails` if none of those that could be tested does, and
    is `untestable` if none could be. Otherwise it holds `partly`.

    >>> judge([Check("B leads", [True, True, False]), Check("The lead is large", False, "0.01")])
    ('partly', 'B leads: true in 2 of 3 seeds. The lead is large: false (0.01).')
    """
    passes, sentences = [], []
    for check in checks:
        outcomes = pd.Series(np.ravel(check.outcomes)).dropna().astype(bool)
        if outcomes.empty:
            sentences.append(f"{check.text}: cannot be tested on this data.")
            continue
        passes.append(outcomes.mean() > 0.5)
        result = f"true in {outcomes.sum()} of {len(outcomes)} seeds"
        result = result if len(outcomes) > 1 else str(passes[-1]).lower()
        sentences.append(f"{check.text}: {result}{f' ({check.detail})' if check.detail else ''}.")
    if not any(passes):
        verdict = "fails" if passes else "untestable"
    else:
        verdict = "holds" if sum(passes) == len(checks) else "partly"
    return verdict, " ".join(sentences)
