"""Low-density separation (Chapelle and Zien, 2005)."""

from dataclasses import KW_ONLY

import numpy as np
from scipy.optimize import minimize

from sdpkit._base import with_fields
from sdpkit._settings.checks import check_number
from sdpkit.semisupervised._base import LinearLearner, Tally
from sdpkit.semisupervised._embedding import PathEmbedding

ANNEALING = 0.01 * 100 ** (np.arange(1, 12) / 11)  # the unlabelled rows' cost, as a share of C


@with_fields
class GradientTSVM(LinearLearner):
    """A linear transductive SVM with a smooth loss, fitted by descent: the second half of `LDS`.

    With f = w·x + b and labels t = ±1, it minimises

        |w|² / 2 + C Σ max(0, 1 - t f)² + C* Σ exp(-3 f²)

    over the labelled and the unlabelled rows in turn. The balance constraint, that f has the same
    mean on the unlabelled rows as t on the labelled, fixes b. The loss has local minima, so C* is
    annealed up to C in eleven stages.

    Parameters
    ----------
    C : float
        In units of one over the total variance of the rows. Chapelle and Zien's default is 1.
    scale : "log", "standard", "minmax" or None
    """

    _: KW_ONLY
    C: float = 0.1
    scale: str | None = "log"

    def _learn(self, rows: Tally) -> None:
        check_number("C", self.C, zero=False)
        mean = np.average(rows.points, axis=0, weights=rows.counts)
        unit = np.sqrt(np.average((rows.points - mean) ** 2, axis=0, weights=rows.counts).sum())
        centre = np.average(rows.points, axis=0, weights=rows.targets)
        z, b = (rows.points - centre) / (unit or 1), 2 * rows.share - 1
        classes, where = np.nonzero(rows.labelled)
        known, t, known_cost = z[where], 2 * classes - 1, self.C * rows.labelled[classes, where]

        def objective(w: np.ndarray, cost: np.ndarray) -> tuple[float, np.ndarray]:
            slack, f = np.maximum(0, 1 - t * (known @ w + b)), z @ w + b
            bump = cost * np.exp(-3 * np.minimum(f * f, 100))  # underflow is slow
            gradient = w - 2 * (known_cost * slack * t) @ known - 6 * (bump * f) @ z
            return w @ w / 2 + known_cost @ slack**2 + bump.sum(), gradient

        w = np.zeros(z.shape[1])
        for share in ANNEALING:
            w = minimize(objective, w, share * self.C * rows.unlabelled, "L-BFGS-B", jac=True).x
        w /= unit or 1
        self._keep(w, b - w @ centre)


@with_fields
class LDS(GradientTSVM):
    """Low-density separation: a `GradientTSVM` on a `PathEmbedding` of all the rows.

    A row marked -1 is unlabelled. With `rho` = 0 and all pairs joined, the embedding is
    exactly PCA, at any size. Otherwise it is built on the distinct rows, and two approximations
    apply: beyond `max_points` of them an evenly spread sample is embedded, and any other row, new
    ones included, takes the coordinates of the nearest embedded one.

    Parameters
    ----------
    rho : float from 0 to infinity
        An edge of length d, in units of the mean edge, costs exp(rho d) - 1. The larger it is,
        the more a gap between clusters counts. On four NASA data sets, 0 did best.
    n_neighbors : int, optional
        Join each distinct row to this many neighbours, not to all. Two that no path joins get
        twice the largest squared distance.
    delta : float
        MDS stops at the first eigenvalue below this share of the largest that also has less than
        this share of their sum after it.
    C : float
        In units of one over the total variance of the coordinates. The authors' default is 1.
    max_points : int
        Time grows with its cube, and memory with its square.
    scale : "log", "standard", "minmax" or None
        "log" is log(1 + x) and then z-scores.

    Attributes
    ----------
    scores_, transduction_ : the score and the label of each fitted row
    eigenvalues_ : ndarray of shape (n_components,)
    coef_, intercept_ : ndarray of shape (1, n_components) and (1,), for the coordinates

    >>> LDS().fit([[1], [2], [3], [70], [80], [90]], [0, -1, -1, -1, -1, 1]).transduction_.tolist()
    [0, 0, 0, 1, 1, 1]
    """

    rho: float = 0.0
    n_neighbors: int | None = None
    delta: float = 0.1
    max_points: int = 1500

    def _learn(self, rows: Tally) -> None:
        shared = {name: getattr(self, name) for name in PathEmbedding().get_params()}
        self._embedding = PathEmbedding(**shared).embed(rows.points, rows.counts)
        self.eigenvalues_ = self._embedding.eigenvalues
        super()._learn(rows._replace(points=self._embedding(rows.points)))

    def _score(self, points: np.ndarray) -> np.ndarray:
        return super()._score(self._embedding(points))
