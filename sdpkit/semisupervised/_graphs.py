"""Labels that spread along a graph: CMN (Zhu, Ghahramani and Lafferty, 2003), and spreading."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import LinearOperator, cg
from scipy.spatial.distance import cdist, pdist
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.semi_supervised import LabelSpreading

from sdpkit._base import count, number, with_fields
from sdpkit._numerics.points import locate, thin
from sdpkit.errors import DataError, UsageError
from sdpkit.semisupervised._base import OddsLearner, PartlyLabelled, Tally, nearest, neighbour_graph

PRIOR_WEIGHT = 1e-6  # of an edge from every row to the prior, which is all an isolated row has
DENSE_POINTS, SPARSE_NEIGHBOURS = 3000, 50
MEDIAN_ROWS = 500
MOST_DENSE_ROWS = 10_000
FAINTEST = 46.0  # no weight is below exp(-46), or 1e-20: smaller ones only slow the arithmetic


@with_fields
class CMN(OddsLearner):
    """Give each row marked -1 the weighted mean of its neighbours in a graph of all the rows.

    That mean, f, is the harmonic function of the labels. Class mass normalisation then weighs f
    against 1 - f so that each class's mass on the unlabelled rows follows its count among the
    labelled, plus one. This moves the threshold and leaves the ranking as it is.

    Equal rows count as one neighbour, and are always joined to each other. A row that
    reaches no label gets the labelled rows' mean. A new row gets the weighted mean of its nearest
    fitted rows, and changes no other score.

    Approximations: the median distance is that among at most 500 evenly spread rows, and with
    `n_neighbors=None` new rows use 50 neighbours, as does the graph beyond 3,000 distinct rows.
    Each distinct row is joined both ways to `n_neighbors` others: "sqrt" is the root of their
    number, up to 50, and None is all. An edge of length d weighs 1 or, with a `width`, exp(-d² /
    s²), where s is `width` times the median distance between rows that differ. `scale` is as for
    `LDS`.
    """

    n_neighbors: int | str | None = count("sqrt", also=["sqrt", None])
    width: float | None = number(None, zero=False, also=[None])
    scale: str | None = "log"

    def _learn(self, rows: Tally) -> None:
        if self.n_neighbors is None and self.width is None:
            raise UsageError("With all pairs joined, give a width, or every row scores the same.")
        self.sigma_ = np.inf if self.width is None else self.width * _median_distance(rows)
        root = min(round(len(rows.points) ** 0.5), SPARSE_NEIGHBOURS)
        neighbours = root if self.n_neighbors == "sqrt" else self.n_neighbors
        self._neighbours = int(neighbours or SPARSE_NEIGHBOURS)
        if self.n_neighbors is None and len(rows.points) <= DENSE_POINTS:
            graph = self._weigh(cdist(rows.points, rows.points, "sqeuclidean"))
        else:
            graph = neighbour_graph(rows.points, self._neighbours)
            graph.data = self._weigh(graph.data)
        self._f = harmonic(graph, rows)
        self._points, self._counts = rows.points, rows.counts
        self._sums = rows.labelled[1] + rows.unlabelled * self._f
        first, second = rows.labelled.sum(axis=1) + 1
        self.shift_ = np.log(second / first) - _log_odds(np.average(self._f, weights=rows.targets))

    def _score(self, points: np.ndarray) -> np.ndarray:
        position = locate(points, self._points)
        f, new = self._f[position], position < 0
        if new.any():
            lengths, ends = nearest(points[new], self._points, self._neighbours)
            weights = self._weigh(lengths**2 - lengths[:, :1] ** 2)
            f[new] = np.vecdot(weights, self._sums[ends]) / np.vecdot(weights, self._counts[ends])
        return _log_odds(f) + self.shift_

    def _weigh(self, squares: np.ndarray) -> np.ndarray:
        """Turn squared lengths into weights, in place."""
        squares *= -1 / self.sigma_**2
        return np.exp(np.maximum(squares, -FAINTEST, out=squares), out=squares)


def harmonic(graph: Any, rows: Tally) -> np.ndarray:
    """Return the value that an unlabelled row has, or would have, at each point.

    `graph`, dense or sparse, holds the weight between a row at one point and a row at another, or
    at the same one. The unknowns are departures from the prior, scaled so that their system is
    symmetric with a unit diagonal.
    """
    degree = graph @ rows.counts + PRIOR_WEIGHT
    pull = graph @ (rows.labelled[1] - rows.share * rows.labelled.sum(axis=0))
    diagonal = degree - graph.diagonal() * rows.unlabelled
    factor = np.sqrt(rows.unlabelled / diagonal)  # 0 where all the rows are labelled
    if sparse.issparse(graph):
        own = degree / diagonal
        system = LinearOperator(
            graph.shape, lambda x: own * x - factor * (graph @ (factor * x)), dtype=float
        )
        solved, unfinished = cg(system, factor * pull, rtol=1e-10)
        if unfinished:
            warnings.warn("The harmonic function did not converge.", ConvergenceWarning, 1)
    else:
        system = graph * -factor
        system *= factor[:, None]
        np.fill_diagonal(system, 1)
        root = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        solved = cho_solve(root, factor * pull, check_finite=False)
    return rows.share + (pull + graph @ (factor * solved)) / degree


def _median_distance(rows: Tally) -> float:
    point_of = np.repeat(np.arange(len(rows.points)), rows.counts.astype(int))
    lengths = pdist(rows.points[point_of[thin(len(point_of), MEDIAN_ROWS)]])
    return np.median(lengths[lengths > 0]) if lengths.any() else 1.0


def _log_odds(f: Any) -> Any:
    return logit(np.clip(f, 1e-12, 1 - 1e-12))


class Spreading(PartlyLabelled, LabelSpreading):
    """`LabelSpreading` in which a row that no label reaches gets the mean of the others, not NaN.

    With ``kernel="knn"``, that happens wherever more unlabelled rows are equal than `n_neighbors`.
    The RBF kernel joins all pairs, and takes at most 10,000 rows.
    """

    _flags_ties = False

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        if self.kernel == "rbf" and len(y) > MOST_DENSE_ROWS:
            raise DataError(
                f"Label spreading with the RBF kernel takes at most {MOST_DENSE_ROWS:,} rows, "
                f'got {len(y):,}. Use kernel="knn".'
            )
        self.estimator_ = LabelSpreading(**self.get_params()).fit(X.copy(), y)
        shares, self.n_iter_ = self.estimator_.label_distributions_, self.estimator_.n_iter_
        reached = shares.any(axis=1)
        shares[~reached] = shares[reached].mean(axis=0)
        self.label_distributions_ = shares[:, :: self._sign]
        self.transduction_ = self.classes_[:: self._sign][shares.argmax(axis=1)]

    def _support(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):  # the RBF kernel is 0 far from every fitted row
            found = self.estimator_.predict_proba(X)
        return np.where(np.isnan(found), self.estimator_.label_distributions_.mean(axis=0), found)
