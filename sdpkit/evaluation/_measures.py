"""How good predictions are, and how redundant metrics. An undefined measure is NaN, never 0."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.preprocessing import FunctionTransformer

from sdpkit._base import with_fields
from sdpkit._numerics.mic import mic_exceeds, mic_matrix
from sdpkit.data import Dataset, Pair, find_size, rank_auc, releases
from sdpkit.errors import DataError
from sdpkit.evaluation import effort

KEYS = ["dataset", "method", "protocol", "repeat", "fold"]
THRESHOLD = 0.5  # of MIC or |r|, above which two metrics are redundant


def measure(actual: ArrayLike, score: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Return the confusion counts and the measures, for the defective class.

    `auc` ranks by `score`, with ties counted half; `binary_auc` is that of the 0/1 predictions,
    (TPR + TNR) / 2, and `g` the harmonic mean of those two rates. F1 and MCC are undefined when
    no row is flagged.

    >>> result = measure([1, 1, 0, 0], [0.9, 0.4, 0.3, 0.2], [1, 0, 0, 0])
    >>> result["auc"], result["binary_auc"]
    (1.0, 0.75)
    """
    defective, flagged = np.asarray(actual) == 1, np.asarray(predicted) == 1
    tn, fp, fn, tp = np.bincount(2 * defective + flagged, minlength=4).tolist()
    scores = np.asarray(score, dtype=np.float64)
    auc = np.nan if np.isnan(scores).any() else rank_auc(scores[defective], scores[~defective])
    return {"auc": auc, **_of_counts(tp, fp, fn, tn)}


def pooled(
    predictions: pd.DataFrame,
    data: Sequence[Dataset | Pair] = (),
    *,
    by: Sequence[str] = ("dataset", "method", "protocol", "repeat"),
    size_metric: str | None = None,
) -> pd.DataFrame:
    """Return the measures of `evaluate`'s predictions, taken over all rows that agree in `by`.

    By default the folds' rows are put together, so leave-one-out has an AUC. That compares the
    scores of different fits, and is pessimistic for a model that leans on the class prior.

    With the `data`, the measures of effort are added. Those in lines need a size metric, and are
    left out where a test row is synthetic. A pair also gets `auc_new`, `mcc_new` and so on, for the
    modules that were clean or absent in the learning release, if both releases name them.
    """
    known = {each.name: _about_rows(each, size_metric) for each in data}
    columns = [predictions[name].to_numpy() for name in ("actual", "score", "predicted", "row")]
    measures = {}
    for key, at in predictions.groupby(list(by), sort=False).indices.items():
        *outcome, rows = (column[at] for column in columns)
        if not data:
            measures[key] = measure(*outcome)
            continue
        about = known[predictions["dataset"].iat[at[0]]] if rows.min() >= 0 else {}
        about = {name: values[rows] for name, values in about.items()}
        new = about.pop("new", None)
        measures[key] = _with_effort(*outcome, **about)
        if new is not None and new.any():
            again = _with_effort(*(c[new] for c in outcome), **{k: about[k][new] for k in about})
            measures[key] |= {f"{name}_new": value for name, value in again.items()}
    order = predictions[list(by)].drop_duplicates().set_index(list(by)).index
    return pd.DataFrame([measures[key] for key in order], order).rename_axis(columns="measure")


def _about_rows(data: Dataset | Pair, size_metric: str | None) -> dict[str, np.ndarray]:
    """Return each test row's `defects`, its `lines`, and whether a defect in it would be `new`."""
    *earlier, test = releases(data)
    about = {"defects": test.counts.to_numpy()}
    if (size := size_metric or find_size(test.X)) in test.X:
        about["lines"] = test.X[size].to_numpy()
    elif size_metric:
        raise DataError(f"{test.source} has no metric named {size_metric!r}.")
    if earlier and all(each.named_by is not None for each in (*earlier, test)):
        about["new"] = ~defective_before(earlier[0].y, test.X.index)
    return about


def _with_effort(
    actual: Any, score: Any, predicted: Any, defects: Any = None, lines: Any = None
) -> dict[str, float]:
    lines = lines if lines is not None and effort.can_cost(lines) else None
    found = measure(actual, score, predicted) | effort.effort_measures(actual, score, lines)
    found["ifa"] = effort.ifa(actual, score)
    if lines is not None:
        found["opened@20%loc"] = effort.recall_within(np.ones(len(lines)), score, 0.2, lines)
        found["popt"] = effort.popt(defects, score, lines)
    return found


def defective_before(earlier: pd.Series, names: pd.Index) -> np.ndarray:
    """Say which of the named modules the labels of an `earlier` release call defective."""
    return names.isin(earlier.index[earlier == 1]) & (names != "")


def at_defect_rate(scores: pd.DataFrame, rate: ArrayLike) -> pd.DataFrame:
    """Return `scores` for the same error rates, had a share `rate` of the rows been defective."""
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
        "g": _ratio(2 * tp * tn, tp * clean + tn * defects) if tp + tn else 0.0,
        "accuracy": _ratio(tp + tn, defects + clean),
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": tn,
    }


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else np.nan


def redundancy(related: np.ndarray) -> float:
    """Return the share of true cells above the diagonal, or 0 if there is only one column."""
    pairs = related[np.triu_indices(len(related), 1)]
    return float(pairs.mean()) if pairs.size else 0.0


@with_fields
class Redundancy(TransformerMixin, BaseEstimator):
    """A pipeline step that fits `reducer`, passes its output on, and measures that output.

    With no reducer it measures its input. The measure is Zhang, Jiang and Yan's (2023). `mic_` and
    `pearson_` are the shares of pairs of its `width_` columns whose MIC, or whose |r|, is above
    0.5.
    """

    reducer: Any = None

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> Any:
        self.reducer_ = clone(self.reducer or FunctionTransformer())
        output = self.reducer_.fit_transform(X, y)
        columns = np.asarray(output, np.float64)
        if self.reducer is None or hasattr(self.reducer, "get_support"):
            # All selectors can share the one matrix of the input.
            kept = self.reducer_.get_support() if self.reducer else slice(None)
            related = mic_matrix(X)[kept][:, kept] > THRESHOLD
        else:
            related = mic_exceeds(columns, THRESHOLD)
        with np.errstate(invalid="ignore", divide="ignore"):  # a constant column relates to none
            r = np.atleast_2d(np.corrcoef(columns, rowvar=False))
        self.mic_, self.pearson_ = redundancy(related), redundancy(np.abs(r).round(12) > THRESHOLD)
        self.width_ = columns.shape[1]
        return output

    def transform(self, X: ArrayLike) -> Any:
        return self.reducer_.transform(X)
