"""How good a set of predictions is. A measure that is undefined is NaN, never 0."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def measure(actual: ArrayLike, score: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Return the confusion counts and the measures, for the defective class.

    `auc` ranks by `score`, with ties counted half; `binary_auc` is that of the 0/1 predictions,
    (TPR + TNR) / 2. F1 and MCC are undefined when no row is flagged.

    >>> result = measure([1, 1, 0, 0], [0.9, 0.4, 0.3, 0.2], [1, 0, 0, 0])
    >>> result["auc"], result["binary_auc"]
    (1.0, 0.75)
    """
    defective, flagged = np.asarray(actual) == 1, np.asarray(predicted) == 1
    tn, fp, fn, tp = np.bincount(2 * defective + flagged, minlength=4).tolist()
    scores = np.asarray(score, dtype=np.float64)
    clean = np.sort(scores[~defective])
    wins = sum(clean.searchsorted(scores[defective], side).sum() for side in ("left", "right")) / 2
    pairs = 0 if np.isnan(scores).any() else (tp + fn) * len(clean)
    return {"auc": _ratio(wins, pairs), **_of_counts(tp, fp, fn, tn)}


def at_defect_rate(scores: pd.DataFrame, rate: ArrayLike) -> pd.DataFrame:
    """Return `scores` for the same error rates, had a share `rate` of the rows been defective.

    >>> at_defect_rate(pd.DataFrame([{"tp": 5, "fp": 45, "fn": 5, "tn": 45}]), 0.5)["f1"].item()
    0.5
    """
    defective, clean = scores["tp"] + scores["fn"], scores["fp"] + scores["tn"]
    up, down = np.asarray(rate) / defective, (1 - np.asarray(rate)) / clean
    counts = zip(scores.tp * up, scores.fp * down, scores.fn * up, scores.tn * down, strict=True)
    return scores.assign(**pd.DataFrame([_of_counts(*each) for each in counts], scores.index))


def _of_counts(tp: float, fp: float, fn: float, tn: float) -> dict[str, float]:
    defects, clean = tp + fn, tn + fp
    return {
        "binary_auc": _ratio(tp * clean + tn * defects, 2 * defects * clean),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn) if tp + fp else np.nan,
        "mcc": _ratio(tp * tn - fp * fn, ((tp + fp) * defects * clean * (tn + fn)) ** 0.5),
        "accuracy": _ratio(tp + tn, defects + clean),
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
    }


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else np.nan
